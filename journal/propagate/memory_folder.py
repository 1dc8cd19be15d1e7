"""An agent's memory folder: a file for each memory, and a marked block in MEMORY.md."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from pathlib import Path

from journal.base import files
from journal.base.strings import one_line
from journal.memory.timing import timing
from journal.propagate import seals
from journal.propagate.written import INDEX as INDEX
from journal.propagate.written import Wanted, Written
from journal.store.cache.items import Item
from journal.text import frontmatter
from journal.text.inert import inert
from journal.text.names import short_id, slug
from journal.text.words import statement

LAYOUT = "1"  # of a memory's file, and of what `inert` does to it
INDEX_LINES, INDEX_CHARACTERS = 200, 25_000  # a client reads no more of it, in UTF-16 units
FEW = 3
RULE_LIMIT = 200
STALE = " (stale: its code has changed since)"
BEGIN, END = "<!-- journal:begin -->", "<!-- journal:end -->"
_OUR_FILE = re.compile(r"\]\((?:[a-z0-9-]+-)?([0-9a-f]{10})\.md\)")


def file_name(item: Item) -> str:
    return f"{slug(item.title, 24)}-{item.id}.md".lstrip("-")


def item_named(name: str) -> str:
    """The id in a name like our files'; empty for any other."""
    match = _OUR_FILE.fullmatch(f"]({name})")
    return match[1] if match else ""


def index_line(item: Item) -> str:
    """A rule is spelled out, since a title would not be followed."""
    title = inert(one_line(item.title)).replace("[", "(").replace("]", ")")
    rule = inert(one_line(statement(item.text), RULE_LIMIT)) if item.kind == "rule" else ""
    return f"- [{'Rule' if rule else title}]({file_name(item)})" + (f" — {rule}" if rule else "")


def caveat(item: Item, stale: Container[str]) -> str:
    """For a line that stands in for the memory. A file does not change just because it ages."""
    when = timing(item)
    note = "" if when.phase == "lasting" else when.note
    return note + (STALE if item.id in stale else "")


def block(lines: Sequence[str]) -> str:
    return "\n".join([BEGIN, *lines, END, ""])


def update(
    written: Written,
    memories: Iterable[Item],
    index: Sequence[str],
    stale: Container[str] = (),
    lasting: Container[str] = (),
) -> None:
    """Only a file whose memory has changed is worded again."""
    wanted, keep, present = {}, set(), written.by_basis()
    for item in memories:
        note = caveat(item, stale) if item.id in stale or item.id not in lasting else ""
        basis = short_id(LAYOUT, item.id, item.type, item.title, item.description, item.text, note)
        if basis in present:
            keep.add(present[basis])
            continue
        about = ". ".join(filter(None, (item.title, item.description)))
        fields: dict[str, str | dict[str, str]] = {
            "name": file_name(item).removesuffix(".md"),
            "description": inert(about) + note,
            "metadata": {"type": item.type, "journal": item.id},
        }
        text = seals.sealed(frontmatter.dump(fields, inert(item.text)), item.id)
        wanted[file_name(item)] = Wanted(text, item.id, basis)
    written.update(wanted, keep)
    update_index(written.folder, index)


def _index_text(folder: Path) -> str:
    return files.read_text(folder / INDEX) if (folder / INDEX).is_file() else ""


def has_block(folder: Path) -> bool:
    return BEGIN in _index_text(folder)


def listed(folder: Path) -> list[str]:
    """The items that MEMORY.md links to, in its order."""
    return _OUR_FILE.findall(_index_text(folder))


def is_accident(folder: Path, deleted: int, total: int) -> bool:
    """Losing the index, or most files at once, is nobody's decision."""
    return not (folder / INDEX).exists() or deleted > max(FEW, total / 2)


def _decoded(data: bytes) -> tuple[str, str]:
    """The text, and the encoding that gives the same bytes back."""
    encoding = files.encoding_of(data).removesuffix("-sig")
    return data.decode(encoding, "surrogateescape"), encoding


def unlist(folder: Path, ids: Set[str], *, only_in_block: bool = False) -> None:
    """An agent that tidies MEMORY.md may move our lines out of the block."""
    if not ids.isdisjoint(listed(folder)):
        text, encoding = _decoded((folder / INDEX).read_bytes())
        kept = [
            line
            for line, is_ours in _lines(text)
            if ids.isdisjoint(_OUR_FILE.findall(line)) or (only_in_block and not is_ours)
        ]
        files.write(folder / INDEX, "".join(kept).encode(encoding, "surrogateescape"))


def update_index(folder: Path, lines: Sequence[str]) -> None:
    """The block takes only the room that the person's lines leave. No lines, no block."""
    path = folder / INDEX
    if path.exists():
        text, encoding = _decoded(files.read_bytes(path))
    elif lines:
        text, encoding = _index_of_their_files(folder), "utf-8"
    else:
        return
    newline = "\r\n" if "\r\n" in text else "\n"
    theirs = _without_block(text)
    # A space after the first marker says that the line break before it is ours too.
    if f"{BEGIN} {newline}" in text and text.endswith(END + newline):
        theirs = theirs.removesuffix(newline)
    lines = list(lines)
    while lines and not _fits(theirs + "\n" + block(lines)):
        lines.pop()
    if lines:
        unended = theirs and not theirs.endswith("\n")
        ours = block(lines).replace(BEGIN, f"\n{BEGIN} " if unended else BEGIN)
        theirs += ours.replace("\n", newline)
    if not lines and BEGIN in text and theirs in ("", _index_of_their_files(folder)):
        path.unlink()
    elif theirs != text:
        files.write(path, theirs.encode(encoding, "surrogateescape"))


def _without_block(text: str) -> str:
    return "".join(line for line, is_ours in _lines(text) if not is_ours)


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is ours. One that somebody added inside the block is theirs."""
    inside = False
    for line in text.splitlines(keepends=True):
        if is_marker := line.strip().lstrip("\ufeff") in (BEGIN, END):
            inside = BEGIN in line
        yield line, is_marker or bool(inside and _OUR_FILE.search(line))


def _fits(text: str) -> bool:
    units = len(text.encode("utf-16-le", "replace")) // 2
    return text.count("\n") <= INDEX_LINES and units <= INDEX_CHARACTERS


def _index_of_their_files(folder: Path) -> str:
    """The client lists the folder's files itself, but only as long as there is no MEMORY.md."""
    lines = []
    for path in sorted(folder.glob("*.md")):
        if path.is_file() and path.name != INDEX and not item_named(path.name):
            fields, _ = frontmatter.load(files.read_text(path))
            about = one_line(str(fields.get("description", "")), 150)
            lines.append(f"- [{path.stem}]({path.name}){' — ' if about else ''}{about}\n")
    return "".join(lines)
