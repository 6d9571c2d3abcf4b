"""Whose error page it is, by the messages that `why` knows."""

from .._layers import registry as layers
from .._model.measured import Page
from .._model.symptoms import Cause, Recogniser


def author(page: Page | None) -> Cause | None:
    """The body counts first, since an outer proxy passes it on under headers of its own."""
    if page is None:
        return None
    recognise = Recogniser(symptom for group in layers.symptoms().values() for symptom in group)
    headers = "".join(f"{name}: {value}\n" for name, value in page.headers.items())
    if page.headers.get("server", "").startswith("nginx") and not page.body:
        headers = ""  # its own page is never empty
    for head in (f"Content-Length: {len(page.body)}\n", headers):
        for seen in recognise(f"HTTP/1.1 {page.status}\n{head}\n{page.body}"):
            named = [cause for cause in seen.causes if cause.evidence != "inferred"]
            if len({cause.owner for cause in named}) == 1:
                return named[0]
    return None
