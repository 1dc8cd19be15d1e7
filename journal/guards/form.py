"""A guard's written form, which `hooks/guards` defines, on its way into the journal."""

from journal.base.errors import JournalError
from journal.base.strings import one_line, printable
from journal.hooks.guards import form
from journal.store.cache.items import Item
from journal.text.redact import redact

_EXAMPLE = """
# run: git push --force|-f
# instead: Use --force-with-lease.
"""


def description() -> str:
    from importlib import resources  # slow to import, and every decision loads this module

    return resources.files("journal.hooks.guards").joinpath("form.md").read_text("utf-8")


def template(rule: Item) -> str:
    """What the editor opens with for a rule that has no guard."""
    return f"# {one_line(rule.text, 200)}\n# Say which calls to stop, as in:{_EXAMPLE}\n"


def checked(text: str) -> str:
    text = printable(text.replace("\r\n", "\n"))
    try:
        form.parse(text)
    except form.FormError as error:
        raise JournalError(f"that is no guard yet; {error}") from None
    if redact(text) != text:  # with the secret taken out, it would stop other calls than it says
        raise JournalError("that guard seems to hold a secret; describe it by a pattern instead")
    return text.strip()
