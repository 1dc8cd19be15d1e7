import codecs
import io
import json
import random
import tracemalloc
from datetime import datetime
from pathlib import Path

import pytest
import zstandard
from msgspec.structs import asdict, replace

from journal.agents.lines import MAX_LINE_BYTES, MAX_NESTING
from journal.agents.reader import READER_VERSION
from journal.agents.reading import read_transcript, start_of, transcripts_among
from journal.base import clock
from journal.base.errors import JournalError
from tests.agents.transcripts import EVERY_SAMPLE, assistant, chain, jsonl, read, said, saved, user

each_sample = pytest.mark.parametrize("path", EVERY_SAMPLE, ids=lambda path: path.stem[:28])
ONE, TWO, THREE = (jsonl([record]) for record in chain(user("one"), user("two"), user("three")))
FORMS = {
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "blank and null lines": lambda data: b"\n" + data.replace(b"\n", b"\n \nnull\n"),
    "no last newline": lambda data: data.rstrip(),
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "utf-16-be": lambda data: data.decode().encode("utf-16-be"),
    "zstandard": zstandard.compress,
    "two frames": lambda data: zstandard.compress(data[:999]) + zstandard.compress(data[999:]),
}


def content(reading):
    return replace(reading, cursor={})


def in_instalments(data, cuts):
    entries, mentions, cursor = [], [], None
    for cut in [*sorted(cuts), len(data)]:
        reading = read(data[:cut], cursor)
        assert reading.warnings == []
        if not reading.resumed:
            entries, mentions = [], []
        entries += reading.entries
        mentions += reading.mentions
        cursor = reading.cursor
    return entries, mentions


@pytest.fixture
def bytes_read():
    sizes = []

    class Counting(io.FileIO):
        def read(self, size=-1):
            data = super().read(size)
            sizes.append(len(data))
            return data

    def counting(path):
        class Counted(type(path)):
            def open(self, *_, **__):
                return Counting(self)

        return Counted(path)

    return counting, sizes


@each_sample
def test_instalments_cut_at_any_byte_add_up_to_the_whole(path):
    data, whole, rng = path.read_bytes(), read_transcript(path), random.Random(1)
    line_ends = [at for at, byte in enumerate(data) if byte == 10]
    random_cuts = [rng.sample(range(len(data)), rng.randint(1, 12)) for _ in range(8)]
    withdraws = path.name.startswith(("02-", "06-"))
    for cuts in [line_ends, [at + 1 for at in line_ends], *random_cuts]:
        entries, mentions = in_instalments(data, cuts)
        if withdraws:
            entries = [entry for entry in entries if entry in whole.entries]
            mentions = [mention for mention in mentions if mention in whole.mentions]
        assert (entries, mentions) == (whole.entries, whole.mentions)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_cut_inside_a_character_or_a_mark_loses_nothing(encoding):
    records = chain(user("é上\u0a0a😀"), assistant("ok"))
    data = "".join(json.dumps(r, ensure_ascii=False) + "\r\n" for r in records).encode(encoding)
    entries, _ = in_instalments(data, range(len(data)))
    assert [entry.text for entry in entries] == ["é上\u0a0a😀", "ok"]


@each_sample
def test_a_cursor_is_small_and_holds_no_conversation(path):
    texts = [entry.text for entry in read_transcript(path).entries if len(entry.text) > 5]
    data, cursor = b"", None
    for line in path.read_bytes().splitlines(keepends=True):
        data += line
        cursor = read(data, cursor).cursor
        stored = json.dumps(cursor)
        assert len(stored) < 1500
        assert not [text for text in [*texts, "madeup"] if json.dumps(text)[1:-1] in stored]


@each_sample
def test_a_file_reads_the_same_however_it_was_saved(path):
    for form, resave in FORMS.items():
        assert content(read(resave(path.read_bytes()))) == content(read_transcript(path)), form


@each_sample
def test_the_start_and_the_agent_agree_with_a_whole_reading(path):
    whole, start = read_transcript(path), start_of(path)
    assert (start.session, start.cwd, start.remote) == (whole.session, whole.cwd, whole.remote)
    assert start_of(saved(path.read_bytes())).agent == start.agent == whole.agent


def test_ids_are_distinct_across_all_samples_but_the_fork():
    paths = [path for path in EVERY_SAMPLE if "fork" not in path.name]
    ids = [entry.id for path in paths for entry in read_transcript(path).entries]
    assert len(ids) == len(set(ids))


def test_reading_on_and_reading_the_start_touch_little_of_a_long_file(bytes_read):
    counting, sizes = bytes_read
    history = jsonl(chain(*[user("x" * 10_000)] * 400))
    cursor = read(history).cursor
    path = counting(saved(history + TWO))
    assert said(read_transcript(path, cursor), "user") == ["two"]
    assert start_of(path).cwd == "/shop"
    assert sum(sizes) < len(history) / 40


def test_a_huge_copy_of_the_request_is_passed_over_without_parsing():
    reading = read(ONE + b'{"type":"api-request-blob",' + b"?" * 60_000 + b"}\n" + TWO)
    assert (said(reading, "user"), reading.warnings) == (["one", "two"], [])


def test_a_cursor_survives_compression():
    assert said(read(zstandard.compress(ONE + TWO), read(ONE).cursor), "user") == ["two"]


@pytest.mark.parametrize("rewritten", [ONE, ONE + THREE + TWO, (ONE + TWO).replace(b"one", b"uno")])
def test_a_rewritten_file_is_read_again(rewritten):
    assert read(rewritten, read(ONE + TWO).cursor) == read(rewritten)


@pytest.mark.parametrize(
    "change",
    [{"version": READER_VERSION - 1}, {"offset": -1}, {"agent": "x"}, {"state": {"calls": 3}}],
)
def test_an_older_or_damaged_cursor_starts_again(change):
    assert said(read(ONE, read(ONE).cursor | change), "user") == ["one"]


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (rb"a\ud83d", "a\ufffd"),
        ("a\u2028b\x85".encode(), "a\u2028b\x85"),
        ("é".encode() + b"\xff", "é\ufffd"),
        (b"caf\xe9", "café"),
        (b"a\tb", "a\tb"),
    ],
)
def test_odd_characters_spare_their_record(raw, text):
    assert said(read(ONE + TWO.replace(b"two", raw) + THREE), "user") == ["one", text, "three"]


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (b"garbage\n", "not a JSON record"),
        (b"[1]\n", "not a JSON record"),
        (TWO[:70], "not a JSON record"),
        (b'{"a":' + b"[" * MAX_NESTING + b"1" + b"]" * MAX_NESTING + b"}\n", "nested"),
        (b"[" * 1_000_000 + b"\n", "nested"),
    ],
    ids=["text", "list", "torn", "deep", "endless"],
)
def test_a_bad_line_is_reported_and_spares_the_rest(bad, why):
    reading = read(ONE + bad + THREE)
    assert said(reading, "user") == ["one", "three"]
    assert [why in warning for warning in reading.warnings] == [True]


def test_a_line_over_the_limit_is_not_held_in_memory():
    path = saved(ONE)
    with path.open("r+b") as file:
        file.seek(MAX_LINE_BYTES * 3)
        file.write(b"\n" + THREE)
    tracemalloc.start()
    reading = read_transcript(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert said(reading, "user") == ["one", "three"]
    assert reading.warnings == ["skipped 1 line: longer than 64 MiB"]
    assert peak < MAX_LINE_BYTES * 1.1


def test_times_are_normalised_and_a_missing_one_is_the_last_seen():
    times = [None, "2026-06-08T09:12:00+02:00", "soon", "2026-06-09 01:02:03.456789", "9999-12-31"]
    reading = read(chain(*[user("hi", timestamp=time) for time in times]))
    assert [entry.time for entry in reading.entries] == [
        "1970-01-01T00:00:00.000Z",
        *["2026-06-08T07:12:00.000Z"] * 2,
        *["2026-06-09T01:02:03.456Z"] * 2,
    ]


@pytest.mark.parametrize(
    "data", [b"", b"\n", ONE[:30], b'{"type":"file-history-snapshot"}\n{"type":"mode"}\n']
)
def test_a_file_with_no_conversation_yet_is_empty(data):
    reading = read(data)
    assert (reading.entries, reading.warnings) == ([], [])


@pytest.mark.parametrize(
    "data",
    [
        b"# Notes",
        b"a,b\n" * 5000,
        b'{\n  "name": "shop"\n}\n',
        b'{"display":"hi","sessionId":"s1"}\n',
        b'{"role":"user","content":"hi"}\n',
        random.Random(1).randbytes(5000),
        zstandard.compress(ONE)[:4] + b"\xff" * 50,
    ],
    ids=["text", "table", "settings", "history", "chat", "noise", "broken archive"],
)
def test_another_kind_of_file_is_refused(data):
    assert transcripts_among([str(saved(data))]) == []
    for reader in (read_transcript, start_of):
        with pytest.raises(JournalError, match="transcript"):
            reader(saved(data))


def test_a_missing_file_is_an_os_error():
    with pytest.raises(FileNotFoundError):
        read_transcript(Path("gone"))


def mangled(value, rng):
    if rng.random() < 0.08:
        return rng.choice(
            [None, True, -1, 1e308, 10**30, "", "\ud800\0", [], [[]], [{}], {"a": []}]
        )
    if isinstance(value, dict):
        return {key: mangled(item, rng) for key, item in value.items() if rng.random() > 0.03}
    return [mangled(item, rng) for item in value] if isinstance(value, list) else value


@each_sample
def test_wrong_types_and_flipped_bytes_never_stop_a_reader(path):
    rng, data = random.Random(2), path.read_bytes()
    first, *records = map(json.loads, data.splitlines())
    for _ in range(15):
        flipped = bytearray(data)
        for at in rng.sample(range(data.index(b"\n") + 1, len(data)), 30):
            flipped[at] = rng.randrange(256)
        retyped = [first, *(mangled(record, rng) for record in [first, *records])]
        for reading in (read(bytes(flipped)), read(retyped)):
            json.dumps(reading, default=asdict, ensure_ascii=False).encode()
            for entry in reading.entries:
                assert all(isinstance(field, str) for field in asdict(entry).values())
                assert entry.time == clock.stamp(datetime.fromisoformat(entry.time))
