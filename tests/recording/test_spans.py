"""The Recorder's span processor, in the real OpenTelemetry SDK. Each token costs $1."""

import asyncio
import threading

import pytest

import swarmeval as se
from tests.loaders.builders import column

sdk = pytest.importorskip("opentelemetry.sdk.trace")
from opentelemetry.trace import set_span_in_context  # noqa: E402

PRICES = {"house": {"input": 1e6, "output": 1e6}}
REQUEST = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "house"}


def usage(tokens):
    return {"gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 0}


def tracer_for(*recorders):
    provider = sdk.TracerProvider(shutdown_on_exit=False)
    for recorder in recorders:
        provider.add_span_processor(recorder.span_processor())
    return provider.get_tracer("test")


@pytest.fixture
def recorder(tmp_path):
    return se.Recorder(tmp_path, "crew", n_agent=2, prices=PRICES)


def test_parallel_attempts_get_their_own_calls_once(recorder, tmp_path):
    other = se.Recorder(tmp_path / "other", "other", n_agent=1)
    tracer = tracer_for(recorder, other)

    async def work(task, tokens):
        async with recorder.attempt(task) as attempt:
            with tracer.start_as_current_span("agent") as agent:
                secret = {"gen_ai.input.messages": '[{"content": "Secret"}]'}
                with tracer.start_as_current_span("chat", attributes=REQUEST | secret) as outer:
                    await asyncio.sleep(0)
                    tracer.start_span("client", attributes=REQUEST | usage(tokens)).end()
                    outer.set_attributes(usage(tokens))
                agent.set_attribute("agent.name", f"solver-{task}")  # It is known only at the end.
            attempt.grade(passed=True)

    async def both():
        await asyncio.gather(work("a", 100), work("b", 200))

    asyncio.run(both())
    recorder.write()
    calls = se.load_calls(tmp_path)
    assert calls[["task_id", "agent", "cost_usd"]].to_numpy().tolist() == [
        ["a", "solver-a", 100],
        ["b", "solver-b", 200],
    ]
    assert calls["request"].notna().all()
    assert not recorder.faults and not other.faults
    assert not any(b"Secret" in path.read_bytes() for path in tmp_path.rglob("*.*"))


def test_a_thread_finds_its_attempt_by_the_parent_span_or_marks_a_lower_bound(recorder):
    tracer = tracer_for(recorder)

    def call(context):
        tracer.start_span("chat", context, attributes=REQUEST | usage(100)).end()

    for task in ("with a parent", "without"):
        with recorder.attempt(task), tracer.start_as_current_span("agent") as agent:
            call(None)
            context = set_span_in_context(agent) if task == "with a parent" else None
            thread = threading.Thread(target=call, args=[context])
            thread.start()
            thread.join()
    attempts = recorder.write()
    assert column(attempts, "cost_usd") == [200, 100]
    assert column(attempts, "cost_basis") == ["estimate", "lower_bound"]


def test_a_request_that_outlives_its_attempt_is_unfinished_until_it_ends(recorder):
    tracer = tracer_for(recorder)
    with recorder.attempt("a"):
        late = tracer.start_span("chat", attributes=REQUEST)
        tracer.start_span("chat", attributes=REQUEST | usage(100)).end()
    assert recorder.write().loc[0, ["cost_usd", "cost_basis"]].tolist() == [100, "lower_bound"]
    late.set_attributes(usage(50))
    late.end()
    assert recorder.write().loc[0, ["cost_usd", "cost_basis"]].tolist() == [150, "estimate"]
