"""A span for each call. It needs `pip install opentelemetry-sdk`; firstbell itself does not."""

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode

import firstbell as fb


def as_spans(tracer):
    spans = {}

    def on_event(event: fb.Event):
        if event.kind == "started":
            name = "bash" if isinstance(event.call, fb.Bash) else event.call.name
            spans[event.id] = tracer.start_span(name)
        elif event.kind == "ended":
            span = spans.pop(event.id)
            span.set_attributes(
                {"firstbell.status": event.status, "firstbell.bell": event.bell or ""}
            )
            if event.status != "ok":
                span.set_status(StatusCode.ERROR)
            span.end()
        else:
            spans[event.id].add_event(event.kind)

    return on_event


provider, exporter = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(exporter))

with fb.SyncSession(on_event=as_spans(provider.get_tracer("agent"))) as session:
    session.run(fb.Bash("true"))
    session.run(fb.Bash("sleep 60", timeout=0.1, on_timeout="background")).task.stop()

for span in exporter.get_finished_spans():
    events = [event.name for event in span.events]
    print(span.name, span.status.status_code.name, span.attributes["firstbell.status"], events)
