"""The rules by which packs are installed and upgraded."""

from functools import partial
from itertools import permutations

import pytest

from factstore import InstallRefused, PermissionDenied
from support import column, fact, newest, rejected, spec, write_pack

REGISTRANTS = """select i.v, n.v from "fs/ident" i join "fs/actor" a on a.e = i.tx
                 join "fs/name" n on n.e = a.v where i.v not like 'fs/%' order by i.e"""


@pytest.fixture
def pack(tmp_path):
    return partial(write_pack, tmp_path)


@pytest.fixture
def install(factstore_admin, store_name):
    return partial(factstore_admin.install, store_name)


@pytest.fixture
def refused(install, store):
    """The problems of an install that must leave everything as it was."""

    def attempt(*packs):
        before = newest(store), store.packs(), store.attributes()
        with pytest.raises(InstallRefused) as caught:
            install(*packs)
        assert (newest(store), store.packs(), store.attributes()) == before
        return caught.value.problems

    return attempt


def assert_named(problems, *expected):
    assert len(problems) == len(expected), problems
    for words in expected:
        assert any(words in problem for problem in problems), (words, problems)


def test_dependencies_come_first_each_as_its_own_actor(store, install, pack, plugin):
    packs = [
        pack("factstore-top", attributes=[spec("top/a")], depends_on=["middle", "base>=1"]),
        pack("middle", attributes=[spec("middle/a")], depends_on=["base"]),
        pack("base", attributes=[spec("base/a")]),
    ]
    plugin(register_packs=lambda: packs)
    assert [(done.name, done.registered) for done in install("top")] == [
        ("base", ["base/a"]),
        ("middle", ["middle/a"]),
        ("factstore-top", ["top/a"]),
    ]
    assert store.query(REGISTRANTS).rows == [
        ["base/a", "base"],
        ["middle/a", "middle"],
        ["top/a", "factstore-top"],
    ]
    assert column(store, 'select v from "fs/installed" order by tx') == [
        "base 1.0",
        "middle 1.0",
        "factstore-top 1.0",
    ]

    before = newest(store)
    assert [done.tx for done in install("factstore-top", "top", "base", packs[1])] == [None] * 3
    assert newest(store) == before


def test_packs_shows_available_installed_and_upgradable(factstore_admin, store_name, install, pack, plugin):
    install(pack("x-old", "1.9"), pack("x-same"), pack("x-gone"), pack("x-ahead", "3"))
    plugin(
        register_packs=lambda: [pack("x-old", "1.10"), pack("x-same"), pack("x-new"), pack("x-ahead", "2")]
    )

    def listed(*store):
        found = factstore_admin.packs(*store)
        return {p.name: (p.available, p.installed, p.upgradable) for p in found if p.name.startswith("x-")}

    assert listed(store_name) == {
        "x-ahead": ("2", "3", False),
        "x-gone": (None, "1.0", False),
        "x-new": ("1.0", None, False),
        "x-old": ("1.10", "1.9", True),
        "x-same": ("1.0", "1.0", False),
    }
    assert listed()["x-old"] == ("1.10", None, False)
    assert "x-gone" not in listed()


def test_a_new_version_adds_and_widens(store, install, pack):
    install(pack("wine", "1", [spec("wine/grape"), spec("wine/code"), spec("wine/note")]))
    store.transact([fact("tmp:a", "wine/code", "W1"), fact("tmp:a", "wine/grape", "Syrah")])
    wider = [
        spec("wine/grape", cardinality="many"),
        spec("wine/code", unique="identity"),
        spec("wine/note", doc="A better doc."),
        spec("wine/year", "decimal"),
    ]
    [done] = install(pack("wine", "2", wider))
    assert (done.registered, done.changed) == (["wine/year"], ["wine/code", "wine/grape", "wine/note"])
    store.transact([fact(["wine/code", "W1"], "wine/grape", "Grenache")])
    assert store.query('select count(distinct e), count(*) from "wine/grape"').rows == [[1, 2]]
    assert store.packs() == {"wine": "2"}


def test_any_other_change_is_refused_with_every_problem_named(store, install, pack, refused):
    first = [
        spec("w/type"),
        spec("w/many", cardinality="many"),
        spec("w/id", unique="identity"),
        spec("w/open"),
        spec("w/shared"),
        spec("w/dropped"),
    ]
    install(pack("wine", "2", first))
    store.transact([fact(e, "w/shared", "same") for e in ("tmp:a", "tmp:b")])
    second = [
        spec("w/type", "date"),
        spec("w/many"),
        spec("w/id"),
        spec("w/open", writable_by="owner"),
        spec("w/shared", unique="identity"),
        spec("w/new"),
    ]
    assert_named(
        refused(pack("sound", attributes=[spec("s/a")]), pack("wine", "3", second), "nonesuch"),
        "w/type has type string",
        "w/many has cardinality many",
        "w/id has unique identity",
        "w/open has writable_by writer",
        "w/shared cannot become an identity",
        "drops w/dropped",
        "nonesuch is neither an available pack nor a directory",
    )
    assert column(store, "select count(*) from pg_views where viewname = 's/a'") == [0]
    assert_named(refused(pack("wine", "1.9", first)), "1.9 is older")
    assert_named(refused(pack("wine", "2", [*first, spec("w/new")])), "Raise its version")
    assert_named(refused(pack("wine", "4", first), pack("wine", "5", first)), "Two different packs")


def test_cycles_and_unmet_dependencies_are_refused(install, pack, refused):
    assert_named(
        refused(pack("a", depends_on=["b", "absent"]), pack("b", depends_on=["a"])),
        "in a cycle: ",
        "a depends on absent, which is neither",
    )
    assert_named(refused(pack("me", depends_on=["me"])), "me -> me")
    install(pack("app", depends_on=["base<2"]), pack("base"))
    assert_named(refused(pack("new", depends_on=["base>=2"])), "the version at hand is 1.0")
    assert_named(refused(pack("base", "1.1", depends_on=["app"])), "in a cycle: ")
    assert_named(
        refused(pack("base", "2")), "app depends on base<2, but the version at hand is 2. Upgrade app"
    )
    done = install(pack("app", "2", depends_on=["base>=2"]), pack("base", "2"))
    assert [(pack.name, pack.version) for pack in done] == [("base", "2"), ("app", "2")]


def test_strangers_install_in_any_order_and_after_an_agents_near_match(store, install, pack, refused):
    for n, order in enumerate(permutations(["etd", "departure_date"])):
        store.register_attribute(spec(f"po{n}/ship_date", "date"))
        for name in order:
            attributes = [
                spec(f"po{n}/{name}", "date", distinct_from=["not/here"]),
                spec("both/note", doc=name),
            ]
            assert f"po{n}/{name}" in install(pack(f"{name}{n}", attributes=attributes))[0].registered
    assert store.attributes()["both/note"].doc == "etd"
    for clash in (spec("both/note", "date"), spec("both/note", cardinality="many")):
        assert_named(refused(pack("clash", attributes=[clash])), "in etd0, and cannot become")


def test_a_packs_attributes_are_its_own(store, connect_as, install, pack, refused):
    namesake = connect_as("wine")
    store.register_attribute([spec("wine/grape", doc="Mine."), spec("wine/year", "date")])
    assert_named(refused(pack("wine", attributes=[spec("wine/year", "decimal")])), "type date in the store")
    install(pack("wine", attributes=[spec("wine/grape"), spec("wine/region")]))
    assert store.attributes()["wine/grape"].doc == "The wine/grape."
    for writer in (store, namesake):
        for ident in ("wine/grape", "wine/region"):
            assert rejected(writer, [fact(["fs/ident", ident], "fs/doc", "Mine.")], PermissionDenied)

    region = ["fs/ident", "wine/region"]
    connect_as("boss", "owner").transact(
        [fact(region, "fs/cardinality", "many"), fact(region, "fs/doc", "Ours.")]
    )
    [done] = install(pack("wine", "2", [spec("wine/grape"), spec("wine/region")]))
    kept = store.attributes()["wine/region"]
    assert (done.changed, kept.cardinality, kept.doc) == ([], "many", "Ours.")


def test_a_directory_is_named_in_several_ways(install, pack, refused, tmp_path, monkeypatch):
    (tmp_path / "project" / "src").mkdir(parents=True)
    folder = write_pack(tmp_path / "project" / "src", "wine")
    monkeypatch.chdir(folder)
    for given in (folder, f"{folder}/", folder / "manifest.json", ".", tmp_path / "project"):
        assert [done.name for done in install(given)] == ["wine"]
    assert_named(refused(tmp_path), f"Cannot read {tmp_path / 'manifest.json'}")
    for name in ("", "x" * 5000, "a\0b", "~no-such-user/pack"):
        assert_named(refused(name), "neither an available pack nor a directory")


def test_files_give_the_same_pack_however_they_were_saved(store, install, pack):
    manifest = """{
      "name": "tea", "version": "1", "doc": "茶",
      "attributes": [{"ident": "tea/kind", "type": "string", "doc": "绿茶 or café"}],
      "schema": {"name": "tea", "migrations": ["1.sql"]}
    }"""
    folder = pack("tea")
    written = []
    for encoding, newline in (("utf-8-sig", "\r\n"), ("utf-8", "\n"), ("utf-16", "\r\n")):
        (folder / "manifest.json").write_text(manifest, encoding, newline=newline)
        (folder / "1.sql").write_text(
            "-- 茶\nCREATE VIEW lines AS SELECT '茶\n' AS v;\n", encoding, newline=newline
        )
        written += [done.tx is not None for done in install(folder)]
    assert written == [True, False, False]
    assert store.attributes()["tea/kind"].doc == "绿茶 or café"
    assert column(store, "select v from tea.lines") == ["茶\n"]


def test_a_faulty_manifest_is_explained(pack, refused):
    folder = pack("wine")
    for content, words in [
        (b"", "not valid JSON"),
        (b'{"name": "wine",}', "line 1"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "the manifest: expected an object"),
        ('{"doc": "葡萄酒"}'.encode("gbk"), "not UTF-8"),
        (b'{"validators": [], "validators": []}', "'validators' appears twice"),
        (b'{"doc": "\\u0000"}', "NUL"),
        (b'{"skills": ["\\ud800"]}', "surrogate"),
    ]:
        (folder / "manifest.json").write_bytes(content)
        assert_named(refused(folder), words)
    attributes = [spec("w/a"), spec("w/a"), spec("fs/a"), {"ident": "w/b", "type": "string"}]
    assert_named(
        refused(pack("Wine", "one", attributes, depends_on=["a b"], validator=[])),
        "name: ",
        "version: ",
        "depends_on.0: ",
        "validator: there is no such key",
        "attributes.1: w/a is listed twice",
        "attributes.2: the namespace fs/ is reserved",
        "attributes.3: doc is required",
    )


def test_a_validator_that_could_not_work_is_refused(pack, refused):
    attributes = [spec("w/text"), spec("w/size", "decimal"), spec("w/link", "ref")]
    cases = [
        ({"attribute": "w/typo", "min": 1}, "names w/typo"),
        ({"attribute": "w/link", "points_at": ["w/absent"]}, "names w/absent"),
        ({"attribute": "fs/doc", "pattern": "a"}, "take none"),
        ({"attribute": "w/link", "one_of": [1]}, "has one_of"),
        ({"attribute": "w/text", "points_at": ["w/text"]}, "has points_at"),
        ({"attribute": "w/text", "min": "10"}, "has min"),
        ({"attribute": "w/size", "pattern": "1"}, "has pattern"),
        ({"attribute": "w/size", "max": "many"}, "expected a decimal"),
        ({"attribute": "w/size", "min": 2, "max": 1}, "min is above max"),
        ({"attribute": "w/text", "pattern": "("}, "unterminated"),
        ({"attribute": "w/text", "pattern": "(?u)a"}, "incompatible"),
    ]
    faulty = pack("wine", "1", attributes, validators=[rule for rule, _ in cases], personal=["w/nobody"])
    assert_named(refused(faulty), *(words for _, words in cases), "personal names w/nobody")
    assert_named(refused(pack("wine", validators=[{"attribute": "w/text"}])), "give either points_at")


NOTES = """
CREATE TABLE note (e bigint, text text);
CREATE FUNCTION add(e bigint, text text) RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = cellar
    AS $$ INSERT INTO note VALUES (e, text) $$;
CREATE FUNCTION total() RETURNS bigint LANGUAGE sql STABLE AS $$ SELECT count(*) FROM cellar.note $$;
"""
NOTE = {"note": {"kind": "primary", "entity_columns": ["e"]}}


def cellar(pack, version, *scripts, name="cellar", tables=NOTE):
    files = {f"{n}.sql": script for n, script in enumerate(scripts, 1)}
    schema = {"name": name, "migrations": list(files), "tables": tables}
    return pack("cellar", version, [spec("cellar/bin")], files, schema=schema)


def test_a_packs_schema_migrates_once_and_keeps_its_rows(store, connect_as, install, pack, refused):
    install(cellar(pack, "1", NOTES))
    store.call("cellar.add", 1, "100% dry")
    reader = connect_as("reader", "read-only")
    with pytest.raises(PermissionDenied):
        reader.call("cellar.add", 1, "no")
    second = (
        "CREATE VIEW dry AS SELECT text FROM note LEFT JOIN \"cellar/bin\" USING (e) WHERE text LIKE '%dry'"
    )
    install(cellar(pack, "2", NOTES, second))
    assert reader.query("select text, cellar.total() from cellar.dry").rows == [["100% dry", 1]]

    assert_named(refused(cellar(pack, "2", NOTES, second, "SELECT 1")), "Raise its version")
    assert_named(refused(cellar(pack, "3", NOTES + " ", second)), "has changed or is gone")
    assert_named(refused(cellar(pack, "3", NOTES)), "has changed or is gone")
    assert_named(refused(cellar(pack, "3", NOTES, second, name="vault")), "cannot be renamed")
    assert_named(refused(pack("cellar", "3")), "drops cellar/bin", "cannot be renamed or dropped")


@pytest.mark.factstore_packs("factstore-core")
def test_a_pack_allows_personal_data_in_its_own_attributes_only(store, install, pack, refused, connect_as):
    notes = [spec("note/text"), spec("note/title")]
    assert_named(refused(pack("notes", allows_personal=["document/url"])), "not its attribute")
    [done] = install(pack("notes", attributes=notes, allows_personal=["note/text"]))
    assert done.allowed_personal == ["note/text"]
    facts = [fact("tmp:a", a, "mail ann@example.com") for a in ("note/text", "note/title")]
    assert [problem["index"] for problem in store.check(facts)] == [1]

    off = fact(["fs/ident", "note/text"], "core/personal", True, op="retract")
    connect_as("olga", kind="owner").transact([off])
    install(pack("notes", "2", attributes=notes, allows_personal=["note/text"]))
    assert len(store.check(facts)) == 2


def test_a_faulty_schema_leaves_nothing_behind(store, pack, refused):
    for script, words in [
        ("CREATE TABEL x ()", "2.sql failed: syntax error"),
        ("COMMIT", "2.sql failed"),
        ("SELECT * FROM fs.log_block", "permission denied"),
        ("CREATE TABLE public.stray ()", "permission denied"),
        ("CREATE TABLE extra ()", "extra is not declared"),
        ("ALTER TABLE note DROP e", "no bigint column e"),
        ("DROP TABLE note", "not created by any migration"),
        ("ALTER FUNCTION add RESET search_path", "must SET search_path"),
        ("CREATE MATERIALIZED VIEW copy AS TABLE note", "materialized view copy"),
    ]:
        assert_named(refused(cellar(pack, "1", NOTES, script)), words)
    assert_named(refused(cellar(pack, "1", NOTES, name="history")), "already exists")
    assert_named(
        refused(pack("cellar", schema={"name": "cellar", "migrations": ["gone.sql"]})), "Cannot read"
    )
    assert column(store, "select count(*) from pg_namespace where nspname = 'cellar'") == [0]
