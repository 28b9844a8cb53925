import codecs
import random

import pytest
import yaml

from tetrisai.errors import InputError
from tetrisai.inputs import dump_yaml, parse_yaml, printable, read_yaml, tree
from tetrisai.inputs.text import MOST_BYTES

CLEAN = '# Zoë’s\nproblem:\n  board: "10×20"\n  rows:\n    - a\n    - b\nseed: 1\n'
DATA = {"problem": {"board": "10×20", "rows": ["a", "b"]}, "seed": "1"}

SAVED = {
    "utf-8": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "two boms": codecs.BOM_UTF8 + CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "ctrl-z": CLEAN.encode() + b"\x1a",
    "tabs": CLEAN.replace("  ", "\t").replace(": ", ":\t").encode(),
    "one tab": CLEAN.replace("  rows", "\trows").encode(),
    "no-break spaces": CLEAN.replace(" ", "\u00a0").encode(),
    "zero-width space": CLEAN.replace("seed", "\u200bseed").encode(),
    "curly quotes": CLEAN.replace('"10×20"', "“10×20”").encode("cp1252"),
    "dashes for bullets": CLEAN.replace("- ", "– ").encode(),
    "code fence": f"```yaml\n{CLEAN.partition(chr(10))[2]}```\n".encode(),
    "end marker": f"{CLEAN}---\n".encode(),
}


def parse(text):
    return parse_yaml(text, "c.yaml").data


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(way, tmp_path):
    path = tmp_path / "c.yaml"
    path.write_bytes(SAVED[way])
    document = read_yaml(path)
    assert document.data == DATA
    assert document.locate(("problem", "rows", 1)) == f"{path}:6"


@pytest.mark.parametrize("quotes", ['""', "''", "“”"])
@pytest.mark.parametrize("indent", ["  ", "\t", "\u00a0\u200b\u00a0"])
def test_text_in_quotes_is_never_changed(quotes, indent):
    for text in ("a\u00a0b", "\u200bé😀\u00ad", "a\tb", "1, 0,3, 2"[: 9 if quotes < "a" else 1]):
        quoted = text.join(quotes)
        given = f"é😀\u200b:\n{indent}{quoted}:\u00a0[{quoted}]\u200b # it's\nb:\u00a01\n"
        assert parse(given) == {"é😀": {text: [text]}, "b": "1"}


def test_lines_in_quotes_keep_their_bullets_and_fences():
    assert parse('a: "x\n  – y\n```\n  z"') == {"a": "x – y ``` z"}


def test_an_anchor_may_be_defined_again():
    assert parse("[&a 1, *a, &a 2, *a]") == ["1", "1", "2", "2"]


def test_no_type_is_guessed():
    text = "{on: off, no: 010, null: ~, a: 1:30:00, b: 'null', c: !!float 1}"
    expected = {"on": "off", "no": "010", "null": None, "a": "1:30:00", "b": "null", "c": "1"}
    assert parse(text) == expected


def test_a_merged_key_can_be_overridden_and_the_first_merge_wins():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n"
    document = parse_yaml(text, "c.yaml")
    assert document.data["c"] == {"x": "3", "y": "1", "z": "2"}
    assert [document.locate(("c", key)) for key in "xyz"] == ["c.yaml:4", "c.yaml:1", "c.yaml:2"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("w:\n  holes: -4\n  holes: -1", 3, "'holes' is repeated; it is on line 2"),
        ("a: 1\nw: {holes:-4}", 2, "a colon and a space"),
        ("a: 1\nseed:1\nb: 2", 2, "a colon and a space"),
        ("seed = 1\nb: 2", 1, "a colon and a space"),
        ("m: {pieces: 1,000,000}", 1, "1_000_000"),
        ("w: [0,3, 0,4]", 1, "0.3 for one number"),
        ("a: [1, 2\nb: 3\nc: 4", 1, "not closed"),
        ("a: 'x\nb: 3\n", 1, "quote opened here"),
        ('a: "C:\\Users\\me"', 1, "write a path with /"),
        ("a:\n    b: 1\n  c: 2", 3, "indentation"),
        ("a:\n  b:\n\tc: 1", 3, "width of a tab"),
        ("a: [“x, y”]", 1, "straight quotes"),
        ("a: 1\nb: \x1b[0m", 2, "U+001B"),
        ("a: 1\n---\nb: 2", 3, "second document"),
        ("a: !!python/name:os.getcwd", 1, "not supported"),
        ("a: &a [*a]", 1, "limit of 32 levels"),
        ("a: 1\nb: *x", 2, "starts with * in quotes"),
        ("<<: 3", 1, "takes a mapping"),
        ("[a]: 3", 1, "must be a name"),
        pytest.param("a: " + "[" * 100_000, 1, "limit of 32 levels", id="deep"),
        pytest.param("- " * 100_000, 1, "limit of 32 levels", id="deep block"),
    ],
)
def test_a_fault_is_named_with_its_line(text, line, words):
    with pytest.raises(InputError, match=rf"^c\.yaml:{line}: ") as refusal:
        parse(text)
    assert words in str(refusal.value)


def test_commas_without_spaces_separate_numbers():
    assert parse("[1,2,3]") == ["1", "2", "3"]


def test_nesting_up_to_the_limit_is_read():
    assert str(parse("[" * 32 + "x" + "]" * 32)).count("[") == tree.MOST_LEVELS


@pytest.mark.parametrize(
    ("first", "copies", "lines", "words"),
    [
        ("x", 10, 9, "10,000 values"),
        ("x" * 1000, 10, 3, "10,000 values"),
        ("x", 1, 40, "32 levels"),
    ],
    ids=["many", "long", "deep"],
)
def test_aliases_cannot_pass_the_limits(first, copies, lines, words, monkeypatch):
    monkeypatch.setattr(tree, "MOST_VALUES", 10_000)
    text = f"a0: &a0 {first}\n"
    for n in range(lines):
        text += f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * copies)}]\n"
    with pytest.raises(InputError, match=words):
        parse(text)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"#" * (MOST_BYTES + 1), "limit of 8 MiB"),
        (b"PK\x03\x04\0\0\x81", "not plain text"),
        (CLEAN.encode("utf-16-le"), "UTF-16 without its byte order mark"),
    ],
    ids=["large", "binary", "no mark"],
)
def test_a_file_that_is_no_config_is_refused(content, words, tmp_path):
    (tmp_path / "c.yaml").write_bytes(content)
    with pytest.raises(InputError, match=words):
        read_yaml(tmp_path / "c.yaml")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*gone\.yaml: No such file"):
        read_yaml(tmp_path / "gone.yaml")


def test_blame_finds_a_key_in_any_spelling_or_else_its_parent():
    document = parse_yaml("a: 1\nMeasure:\n  Block-Pieces: x", "c.yaml")
    for key, start in [("block_pieces", "c.yaml:3"), ("absent", "c.yaml:2")]:
        with pytest.raises(InputError) as refusal, document.blame():
            raise InputError("wrong", ("measure", key))
        assert str(refusal.value) == f"{start}: measure.{key}: wrong"


def random_texts(count):
    parts = [*"ab1 \n\t:#,-'\"“”–•[]{}&*!|\\\u00a0\u200b\u2028\x85\x1bé😀", "null", "<<", "on"]
    rng = random.Random(1)
    return ["".join(rng.choices(parts, k=rng.randrange(7))) for _ in range(count)]


def test_any_text_that_is_written_reads_back_the_same():
    for text in random_texts(600):
        data = {"k": {text: [text]}}
        written = dump_yaml(data)
        assert parse(written) == yaml.safe_load(written) == data


def test_any_text_is_read_or_refused_without_a_crash():
    refused = 0
    for text in random_texts(3000):
        try:
            parse(text)
        except InputError:
            refused += 1
    assert 0 < refused < 3000


def test_printable_text_cannot_steer_a_terminal():
    assert printable("é\x1b[2J\n\u202e[b]") == "é\\x1b[2J\\n\\u202e[b]"
