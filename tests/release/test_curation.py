"""Curators' decisions: the allow and block lists, the review file, and the files that exports replace."""

import os
import stat

import handmade
import pytest
from corpora import save

from nearsyn_spark.errors import InputError
from nearsyn_spark.release.export.curated import parse_list
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.settings import Settings
from nearsyn_spark.store import curation
from nearsyn_spark.store.files import LocalFiles

SURE = {("allow", "permit"): 0.9, ("fares", "tickets"): 0.5}
DOUBTFUL = {("big", "large"): 0.3, ("hot", "cold"): 0.2, ("monday", "friday"): 0.1}


@pytest.fixture
def store(tmp_path):
    handmade.publish(tmp_path / "store", synonyms=SURE | DOUBTFUL, neighbours={"allow": ["permit", "big", "hot"]})
    return tmp_path / "store"


@pytest.fixture
def export(nearsyn, store, tmp_path):
    """Exports to out.txt, and gives the words that have rules."""

    def run(*options, code=0):
        outcome = nearsyn("export", "solr", "--output", tmp_path / "out.txt", "--store", store, *options)
        run.errors = outcome[2]
        assert outcome[0] == code, run.errors
        return {line.partition(" => ")[0] for line in (tmp_path / "out.txt").read_text().splitlines()}

    return run


def exports_with(**settings):
    return Exports(Settings().updated({"export": settings}), lambda path: (LocalFiles(), path))


def give_list(store, kind, path):
    """What a refresh that passes the gate does with a list."""
    exports = exports_with(**{kind: str(path)})
    exports.check_lists(LocalFiles(), str(store))
    exports.save_lists(LocalFiles(), str(store))
    return getattr(curation.saved(LocalFiles(), str(store)), kind)


@pytest.mark.parametrize(
    "line",
    [
        "allow => permit # too loose",
        "permit; allow",
        "Allow\tpermit",
        "allow, permit|0.8",
        "permit #never",
        "permit, allow",
    ],
)
def test_a_block_line_blocks_among_lines_of_another_style(export, tmp_path, line):
    assert export("--block", save(tmp_path / "block.txt", f"a, b\n{line}\nc, d\n")) == {"fares", "tickets"}


def test_a_block_line_that_matches_nothing_is_reported(export, tmp_path):
    export("--block", save(tmp_path / "block.txt", "allow - permit\n"))
    assert "match nothing: 1, such as 'allow - permit'" in export.errors


def test_what_may_be_a_block_lists_title_is_reported(export, tmp_path):
    assert export("--block", save(tmp_path / "block.txt", "Fares\n\nhot, cold\n")) == {"allow", "permit"}
    assert "'Fares' is blocked everywhere" in export.errors


def test_an_allow_list_with_weights_comments_and_mixed_separators(export, tmp_path):
    lines = "sofa, couch|0.8\ntv => television # screens\nlaptop; notebook\nİstanbul, Constantinople\n½, half\n"
    export("--allow", save(tmp_path / "allow.txt", lines), "--set", "export.threshold=1")
    assert (tmp_path / "out.txt").read_text().splitlines() == [
        "constantinople => constantinople, istanbul",
        "couch => couch, sofa",
        "istanbul => istanbul, constantinople",
        "laptop => laptop, notebook",
        "notebook => notebook, laptop",
        "sofa => sofa, couch",
        "tv => tv, television",
    ]


@pytest.mark.parametrize("is_named", [True, False])
def test_a_review_file_that_was_edited_in_place_is_kept(export, tmp_path, is_named):
    passed = export()
    review = tmp_path / "out.review.csv"
    edited = b"".join(review.read_bytes().splitlines(keepends=True)[:2])
    review.write_bytes(edited)
    for _ in range(3):
        assert export(*["--allow", review] if is_named else []) == passed | ({"big", "large"} if is_named else set())
        assert review.read_bytes() == edited
    assert "the pairs to review are in" in export.errors
    assert b"monday" in (tmp_path / "out.2.review.csv").read_bytes()
    assert not (tmp_path / "out.3.review.csv").exists()


@pytest.mark.parametrize("is_saved", [True, False])
def test_an_unedited_review_file_that_serves_as_a_list_gains_no_pairs(export, store, tmp_path, is_saved):
    export()
    review = tmp_path / "out.review.csv"
    decided = review.read_bytes()
    if is_saved:
        give_list(store, "allow", review)
    else:
        export("--allow", review)
    handmade.publish(store, synonyms=SURE | {("cat", "dog"): 0.2})
    export()
    assert review.read_bytes() == decided


def test_a_review_file_that_nobody_touched_follows_the_release(export, store, tmp_path):
    export()
    handmade.publish(store, synonyms=SURE | {("cat", "dog"): 0.2})
    export()
    assert [path.name for path in tmp_path.glob("*.csv")] == ["out.review.csv"]
    assert b"cat" in (tmp_path / "out.review.csv").read_bytes()


def test_an_export_never_replaces_a_list(export, tmp_path):
    save(tmp_path / "out.txt", "sofa, couch\n")
    assert export("--allow", tmp_path / "out.txt", code=2) == {"sofa, couch"}


def test_the_review_file_takes_its_exports_owner_and_mode(export, tmp_path):
    live = save(tmp_path / "out.txt", "")
    live.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(live, 8983, 8983)
    before = live.stat()
    export()
    for path in (live, tmp_path / "out.review.csv"):
        after = path.stat()
        assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (0o640, before.st_uid, before.st_gid)


def test_an_export_has_the_settings_of_its_release(export, store, tmp_path):
    settings = {"export.threshold": 0.6, "export.weights": True, "export.allow": "deleted-since.txt"}
    handmade.publish(store, synonyms=SURE, settings=settings)
    assert export() == {"allow", "permit"}
    assert len(export("--set", "export.threshold=0.35")) == 4
    assert "tickets|0.50" in (tmp_path / "out.txt").read_text()
    assert len(export("--release", 1)) == 4
    assert "|" not in (tmp_path / "out.txt").read_text()


def test_an_empty_export_replaces_a_live_one_only_by_choice(export, tmp_path):
    live = export()
    assert export("--set", "export.threshold=1", code=4) == live
    assert not export("--block", save(tmp_path / "block.txt", "allow\nfares\n"))
    assert not export("--set", "export.threshold=1")


def test_one_export_that_fails_does_not_stop_the_others(store, tmp_path):
    manifest = handmade.publish(store, synonyms=SURE)
    exports = exports_with(files=[f"solr={save(tmp_path / 'file', '')}/a.txt", f"solr={tmp_path}/b.txt"])
    with pytest.raises(OSError, match="file"):
        exports.write_release(LocalFiles(), str(store), manifest)
    assert "permit" in (tmp_path / "b.txt").read_text()


def test_mythes_obeys_the_block_list(nearsyn, store, tmp_path):
    block = save(tmp_path / "block.txt", "hot\nbig, allow\n")
    assert nearsyn("export", "mythes", "--output", tmp_path / "th.dat", "--store", store, "--block", block)[0] == 0
    assert (tmp_path / "th.dat").read_text() == "UTF-8\nallow|1\n-|permit\n"


WHOLE_LIST = "# ours\n" + "".join(f"word{number}, other{number}\n" for number in range(20))


@pytest.mark.parametrize("kept", [0, 3, 7, 10, 16, 21, 100, 200])
def test_a_list_that_was_cut_short_does_not_replace_the_stored_one(store, tmp_path, kept):
    stored = give_list(store, "block", save(tmp_path / "block.txt", WHOLE_LIST))
    with pytest.raises(InputError, match=r"is empty|cut short"):
        give_list(store, "block", save(tmp_path / "block.txt", WHOLE_LIST[:kept]))
    assert curation.saved(LocalFiles(), str(store)).block == stored


def test_a_list_can_be_pruned_or_cleared_and_the_loss_is_logged(store, tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(
        "nearsyn_spark.release.export.curated.log.warning", lambda text, *values: warnings.append(text % values)
    )
    give_list(store, "block", save(tmp_path / "block.txt", WHOLE_LIST))
    assert len(give_list(store, "block", save(tmp_path / "block.txt", "word7, other7\n"))) == 2
    assert give_list(store, "block", "none") == []
    assert [text.partition(",")[0] for text in warnings] == [
        "the block list loses 19 of its 20 entries",
        "the block list loses 1 of its 1 entries",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "ensure, assure",
        "Term,Synonym\r\nensure,assure\r\n",
        "ensure;assure;0,3433;ranks 1 and 2",
        'Kept\n"word","synonym","probability","evidence"\n"ensure","assure",1,"ranks 1 and 2; listed together"',
        "ensure => assure\nassure => ensure|0.5",
    ],
)
def test_lists_as_curators_save_them(text):
    assert parse_list("allow", "x", text).entries == [["ensure", "assure"], ["assure", "ensure"]]


@pytest.mark.parametrize("text", ["drop,word,synonym,probability\nno,a,b,0.3", "no,a,b,0.3", "word,synonym,bad\na,b,x"])
def test_a_column_of_marks_whose_meaning_is_unknown_is_refused(text):
    with pytest.raises(InputError, match=r"row [12]: (the column|a row of a review file must begin)"):
        parse_list("allow", "x", text)
