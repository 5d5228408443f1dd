"""Wrong and right kernels under both forms of checking. NumPy computes, and the fake GPU times."""

import itertools
import threading
import time

import numpy as np
import pytest
from fake_framework import US, compute_on_host, launch, launch_parent, wait
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import cudacost
from cudacost import CudacostError
from cudacost.running.python.lone_bench import lone_bench

pytestmark = pytest.mark.usefixtures("gpu")

N = 300
RANDOM = np.random.default_rng(1)


def fresh():
    return RANDOM.standard_normal(N, np.float32)


SHARED = fresh()


def twice(x):
    return 2 * x


def on_gpu(function):
    def work(*arguments, **named):
        launch(10 * US)
        return function(*arguments, **named)

    return work


def owned(work, inputs=fresh, reference=twice, **options):
    return cudacost.time(on_gpu(work), inputs=inputs, reference=reference, **options)


def label_of(body):
    with lone_bench("kernel") as lone:
        body(lone.bench)
        return lone.read()[1].label.removeprefix("timer=kernel").partition("depends=")[0].strip()


def older(work, checked=lambda y: y, prepare=None, **options):
    def body(bench):
        x = fresh()
        y = bench.measure(on_gpu(lambda: work(x)), prepare)
        kept = np.copy(y)
        bench.verify(checked(y), checked(2 * x), **options)
        np.testing.assert_array_equal(y, kept)

    return label_of(body)


def into_own_buffer(written):
    """Write `written(call)` elements of a buffer that outlives the calls."""
    y, calls = np.zeros(N, np.float32), itertools.count()

    def work(x):
        count = written(next(calls))
        y[:count] = 2 * x[:count]
        return y

    return work


def racing():
    calls = itertools.count()
    return lambda x: 2 * x + (next(calls) % 5 == 3)


def caching():
    first = []
    return lambda x: (first.append(2 * x), first[0].copy())[1]


def remembering():
    last = [None, None]

    def work(x):
        if x is not last[0]:
            last[:] = x, 2 * x
        return last[1].copy()

    return work


def clobbering(x):
    y = 2 * x
    x[:] = 0
    return y


WRONG = {
    "half_when_tuned": lambda: into_own_buffer(lambda call: N // 2 if call else N),
    "first_call_only": lambda: into_own_buffer(lambda call: 0 if call else N),
    "rare_race": racing,
    "lost_precision": lambda: lambda x: (2 * x).astype(np.float16).astype(np.float32),
    "clobbers_its_input": lambda: clobbering,
}
WRONG_ON_FRESH_INPUTS = {
    "cached": caching,
    "first_call_wrong": lambda: into_own_buffer(lambda call: N if call else 0),
    "coarser_type": lambda: lambda x: (2 * x).astype(np.float16),
}


@pytest.mark.parametrize("cache", ["cold", "warm"])
@pytest.mark.parametrize("name", [*WRONG, *WRONG_ON_FRESH_INPUTS])
def test_no_wrong_kernel_gets_a_time_on_owned_inputs(name, cache):
    with pytest.raises(CudacostError, match=r"wrong result in call \d"):
        owned((WRONG | WRONG_ON_FRESH_INPUTS)[name](), cache=cache)


@pytest.mark.parametrize("name", WRONG)
def test_the_older_form_catches_what_fixed_inputs_can_show(name):
    with pytest.raises(CudacostError, match=r"wrong result|throughout"):
        older(WRONG[name]())


@pytest.mark.filterwarnings("ignore:.*busy_host")
@pytest.mark.parametrize("timer", ["kernel", "device", "host"])
def test_each_call_gets_other_inputs_at_another_address_and_is_checked(timer):
    seen, answered = [], []

    def work(x):
        seen.append((x.ctypes.data, x[0]))
        return 2 * x * np.float32(1 + 2e-5)

    timing = owned(work, reference=lambda x: answered.append(x[0]) or 2 * x, timer=timer, rtol=1e-4)
    assert (timing.verified, timing.max_error) == (True, pytest.approx(0.2, rel=0.02))
    assert "verified" in repr(timing)
    addresses = {value: address for address, value in seen}
    assert len(set(answered)) == len(answered) > len(timing.samples)
    assert [value for _, value in seen[:3]] == answered[:3]
    assert all(addresses[a] != addresses[b] for a, b in itertools.pairwise(answered[:10]))


@pytest.mark.parametrize("cache", ["cold", "warm"])
@pytest.mark.parametrize(
    "reference",
    [
        lambda x, y: x + y,
        lambda x, y: np.add(x, y, out=y),
        lambda x, y: y.__iadd__(x) is None or None,
    ],
    ids=["returns", "changes and returns", "changes"],
)
def test_work_in_place_is_declared(reference, cache):
    def add(extra):
        return lambda x, y: np.add(x + extra, y, out=y)

    options = {"inputs": lambda: (fresh(), fresh()), "reference": reference, "cache": cache}
    assert owned(add(0), in_place=1, **options).verified
    with pytest.raises(CudacostError, match="of argument 1 are off"):
        owned(add(1), in_place=1, **options)
    with pytest.raises(CudacostError, match="changed argument 1; if it is meant to"):
        owned(add(0), **options)


def test_a_steady_load_gives_work_in_place_its_input_again():
    was_sorted = []

    def sort(x):
        was_sorted.append(bool((np.diff(x) >= 0).all()))
        launch(5000 * US)
        x.sort()

    timing = owned(sort, reference=np.sort, in_place=0, sustained=True)
    assert timing.sustained_seconds == pytest.approx(timing.seconds, rel=0.01)
    assert len(was_sorted) > 400
    assert not any(was_sorted)


def test_a_coarser_result_is_judged_by_its_own_type_only_if_an_input_is_as_coarse():
    def product(x, steps):
        return x * steps.astype(np.float32)

    def halved(*arguments):
        return product(*arguments).astype(np.float16)

    assert owned(
        halved, lambda: (fresh(), RANDOM.integers(9, size=N, dtype="i1")), product
    ).verified
    with pytest.raises(CudacostError, match="only f16, so cast the reference"):
        owned(halved, lambda: (fresh(), fresh()), product)


def test_a_small_update_is_held_to_its_own_size():
    def step(size):
        return lambda x: np.add(x, np.float32(size), out=x)

    assert owned(step(2e-5), reference=lambda x: x.astype(float) + 2e-5, in_place=0).verified
    with pytest.raises(CudacostError, match="elements of argument 0 are off"):
        owned(step(-2e-5), reference=step(2e-5), in_place=0)
    with pytest.raises(CudacostError, match="doing nothing would pass"):
        owned(step(2e-5), reference=step(2e-5), in_place=0, atol=1e-3)


def test_an_output_is_poisoned_even_if_it_held_the_answer():
    def inputs():
        x = fresh()
        return {"x": x, "y": 2 * x}

    def writing(count):
        return lambda x, y: y[:count].__setitem__(..., 2 * x[:count])

    assert owned(writing(N), inputs, out="y").verified
    with pytest.raises(CudacostError, match="1 of 300 elements of argument 'y' were not written"):
        owned(writing(N - 1), inputs, out="y")


def test_dicts_tuples_numbers_and_none():
    def answer(x, extra=0):
        return {"y": (2 * x, None), "sum": float(x.sum()) + extra, "signs": [x > 0, x + 1j]}

    assert owned(answer, reference=answer).verified
    with pytest.raises(CudacostError, match=r"elements of result\['sum'\] are off"):
        owned(lambda x: answer(x, 1), reference=answer)

    def body(bench):
        x = fresh()
        bench.verify(bench.measure(on_gpu(lambda: answer(x))), answer(x))

    assert label_of(body) == "verified_on=fixed_inputs"


def test_a_sum_that_cancels_by_chance_keeps_the_tolerance_of_the_others():
    calls = itertools.count()

    def inputs():
        x = fresh()
        return x - x.mean() if next(calls) == 0 else x

    assert owned(np.sum, inputs, lambda x: x.sum(dtype=float)).verified


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"atol": 100}, "zeros would pass"),
        ({"inputs": lambda: np.ones(N)}, "is 2 throughout"),
        ({"reference": lambda _: SHARED, "work": lambda _: SHARED}, "share memory"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*not verified")
def test_a_check_that_cannot_fail_is_refused_unless_it_is_meant(options, message):
    options = {"work": twice} | options
    with pytest.raises(CudacostError, match=message):
        owned(**options)
    assert owned(**options, allow_trivial=True).max_error == 0


def test_work_that_remembers_its_last_input_cannot_skip_the_warm_timed_calls():
    assert owned(remembering()).verified
    with pytest.raises(CudacostError, match="wrong result in call"):
        owned(remembering(), cache="warm")


def test_arrays_that_the_user_keeps_are_left_as_they_were():
    kept = [fresh() for _ in range(5)]
    before = np.array(kept)
    assert owned(twice, itertools.cycle(kept).__next__, cache="warm").verified
    np.testing.assert_array_equal(kept, before)


def test_prepare_may_reset_what_the_work_changes_in_place():
    total = fresh()
    options = {"in_place": 1, "prepare": lambda: total.fill(1)}
    assert owned(
        lambda x, y: np.add(x, y, out=y), lambda: (fresh(), total), np.add, **options
    ).verified


def test_inputs_that_never_change_verify_nothing():
    with pytest.warns(RuntimeWarning, match="make new random ones"):
        assert not owned(caching(), SHARED.copy).verified


@pytest.mark.parametrize(
    ("checked", "label"),
    [
        (lambda y: y, "verified_on=fixed_inputs"),
        (lambda y: y[::-7], "verified_on=fixed_inputs"),
        (lambda y: y.astype(float), "verified_on=fixed_inputs"),
        (lambda y: y.tolist(), "verified_on=fixed_inputs"),
        (np.max, "unverified=copy"),
    ],
)
def test_the_older_form_follows_a_view_or_a_conversion_to_what_the_work_gave(checked, label):
    assert older(twice, checked) == label


def test_a_conversion_does_not_hide_a_stale_buffer():
    with pytest.raises(CudacostError, match="150 of 300 elements were not written"):
        older(WRONG["half_when_tuned"](), lambda y: y.astype(float))


def test_work_that_reads_its_result_needs_a_prepare_to_be_verified():
    def body(bench, *, resets):
        start = fresh()
        x = start.copy()
        prepare = (lambda: np.copyto(x, start)) if resets else None
        bench.measure(on_gpu(lambda: np.maximum(x, 0, out=x)), prepare)
        bench.verify(x, start.clip(0))

    assert label_of(lambda bench: body(bench, resets=True)) == "verified_on=fixed_inputs"
    assert label_of(lambda bench: body(bench, resets=False)) == "unverified=varies"


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_layout_and_type_is_read_as_numpy_reads_it(data):
    kinds = st.sampled_from(["?", "i1", "u2", "i8", "f2", ">f4", "f8", "c8", "g"])
    shape = data.draw(arrays.array_shapes(max_dims=4, min_side=2))
    whole = RANDOM.integers(0, 2, shape).astype(data.draw(kinds))
    part = whole.transpose(data.draw(st.permutations(range(whole.ndim))))
    part = part[(*(slice(None, None, data.draw(st.sampled_from([1, -1, 2]))) for _ in shape),)]
    reference = part.real.astype(float, order="C")
    at = data.draw(st.integers(0, part.size - 1))

    def verify(bench):
        bench.verify(part, reference, 0, allow_trivial=True)
        reference.flat[at] += 1
        bench.verify(part, reference, 0)

    place = 2 * at if np.iscomplexobj(part) else at
    with pytest.raises(CudacostError, match=f"1 of .* the worst is element {place}:"):
        label_of(verify)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": (SHARED,)}, "inputs must be a function"),
        ({"reference": SHARED}, "reference must be a function"),
        ({"inputs": None}, "reference needs inputs"),
        ({"reference": None, "rtol": 0.1}, "rtol needs a reference"),
        ({"rtoll": 0.1}, "there is no argument rtoll"),
        ({"rtol": -1}, "finite number of 0 or more"),
        ({"inputs": lambda: None}, r"inputs\(\) gave None"),
        ({"out": 1}, r"one of \[0\], and got a int, 1"),
        ({"in_place": True}, "by their place"),
        ({"out": 0}, "without those in out"),
        ({"reference": lambda _: None}, "the reference has None"),
        ({"reference": lambda x: x[1:]}, r"the shape \(300,\) where the reference has \(299,\)"),
    ],
)
def test_a_wrong_call_is_named(options, message):
    with pytest.raises(CudacostError, match=message):
        owned(np.copy, **options)


def test_work_that_the_host_does_is_marked_and_not_verified():
    with pytest.warns(RuntimeWarning, match="host_bound|may have found the answer"):
        timing = owned(lambda x: compute_on_host(0.08) or 2 * x)
    assert (timing.disturbed, timing.verified) == (("host_bound",), False)
    assert timing.host_seconds == pytest.approx(0.08, rel=1e-3)
    assert owned(lambda x: compute_on_host(1200 * US) or 2 * x).disturbed == ()


@pytest.mark.parametrize("ends", [lambda: None, wait, lambda: compute_on_host(500 * US)])
def test_work_that_leaves_no_record_is_refused_by_the_kernel_timer_alone(ends):
    with pytest.raises(CudacostError, match=r'WHILE node.*timer="device"'):
        cudacost.time(lambda: (launch_parent(100 * US, 50 * US), ends()))
    timing = cudacost.time(lambda: launch_parent(100 * US, 50 * US), timer="device")
    assert timing.seconds == pytest.approx(150 * US, rel=1e-3)


@pytest.mark.parametrize("timer", ["kernel", "device"])
def test_a_thread_may_queue_work_only_while_the_call_waits_for_it(timer):
    threads = []

    def work(*, joins):
        launch(US)
        threads.append(threading.Thread(target=lambda: time.sleep(0.01) or launch(9 * US, "late")))
        threads[-1].start()
        if joins:
            threads[-1].join()

    assert cudacost.time(lambda: work(joins=True), timer=timer).seconds == pytest.approx(
        10 * US, rel=1e-3
    )
    with pytest.raises(CudacostError, match="another thread queued late"):
        cudacost.time(lambda: work(joins=False), timer=timer)
    for thread in threads:
        thread.join()


@pytest.mark.parametrize("cache", ["cold", "warm"])
@pytest.mark.parametrize("length", [3, N])
@pytest.mark.parametrize("refills", [False, True])
def test_inputs_may_hand_out_the_same_buffers_again(cache, length, refills):
    x, total = fresh()[:length], fresh()[:length]

    def inputs():
        if refills:
            x[:], total[:] = fresh()[:length], fresh()[:length]
        return x if refills else fresh()[:length], total

    def add(x, total):
        total += x

    assert owned(add, inputs, np.add, in_place=1, cache=cache).verified
    with pytest.raises(CudacostError, match="wrong result in call 1"):
        owned(add, inputs, np.subtract, in_place=1, cache=cache)
