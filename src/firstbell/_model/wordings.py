"""Wordings that several programs share, since they come from a library that all of them use.

Each program gives its own cause for one. The recogniser joins them into a single symptom.
"""

from .symptoms import Cause, Symptom

A_504 = (
    r"Gateway Time-?out|(?:HTTP(?:/[0-9.]+)?|status(?:[ _]?code)?\W{0,3}|returned error:) ?504\b"
)


def request_timed_out(*causes: Cause) -> tuple[Symptom, ...]:
    """The MCP TypeScript SDK's error. As bare JSON it has no words, but it has the limit."""
    return (
        Symptom(
            '"code": -32001 with "data": {"timeout": N}',
            r"\bdata\W{1,8}timeout\W{1,4}(?P<time>[0-9]{1,12})",
            causes,
            needs=r"-32001\b",
            time_unit="ms",
        ),
        Symptom(
            "-32001: Request timed out",
            r"-32001\b.{0,30}Request timed out|\bREQUEST_TIMEOUT\b(?! ?=)"
            r"|(?:^|(?:Mcp|Sdk)Error: |^Error: )Request timed out\.?$",
            causes,
        ),
    )


def operation_timed_out(*causes: Cause) -> Symptom:
    """The JavaScript runtime's, for any request that it gives up."""
    pattern = r"(?<!API Error: )The operation (?:timed out|was aborted due to timeout)"
    return Symptom("The operation timed out.", pattern, causes)


def fetch_failed(*causes: Cause) -> Symptom:
    return Symptom("fetch failed", r"fetch failed", causes, needs_time=True)


def headers_timeout(*causes: Cause) -> Symptom:
    return Symptom(
        "Headers Timeout Error", r"Headers ?Timeout ?Error|UND_ERR_HEADERS_TIMEOUT", causes
    )


def body_timeout(*causes: Cause) -> Symptom:
    return Symptom("Body Timeout Error", r"Body ?Timeout ?Error|UND_ERR_BODY_TIMEOUT", causes)


def upstream_request_timeout(*causes: Cause) -> Symptom:
    """Envoy's, by itself or as a cluster's gateway."""
    return Symptom("upstream request timeout", r"upstream request timeout", causes)


def unmarked_504(*causes: Cause) -> Symptom:
    unless = r"upstream request timeout|Endpoint request timed out|OriginTimeout"
    return Symptom("504 Gateway Time-out", A_504, causes, unless=unless)
