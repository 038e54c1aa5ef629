import pytest

from factstore import FactstoreError
from factstore_documents import record, search
from statements_support import paper

TEXTS = {
    "glaze": "Dear Ann,\nThe Glacier glazes were delayed for PO-1042.\nRegards",
    "order": "PO-10420 has 1,200 mugs. Größe L, at the Café.",
    "table": "PO-731,500,2.10\nCUP,140,308\n4500 por\u00adcelain ｸﾞﾚｲｼｬｰ",
    "chinese": "釉料到晚了，交期推迟到3月22号",
    "scrambled": "料酒和釉面，期交",
    "japanese": "マグカップの納期は五月十日になります。型番はＭＵＧ－１２です。",
}


def test_words_codes_and_scripts(store):
    for day, (title, text) in enumerate(TEXTS.items(), 1):
        record(store, paper(day, text, title=f"{title}.txt"), [])
    expected = {
        "glacier": "glaze", "delays glaze": "glaze", "Which document mentions Glacier's glaze?": "glaze",
        "po-1042": "glaze", "PO1042": "glaze", "po 10420": "order", "PO-104": "", '"glacier glaze"': "glaze",
        '"glaze glacier"': "", "1200": "order", "GRÖSSE cafe": "order", "釉料": "chinese", "交期推迟": "chinese",
        "釉料什么时候到晚的？": "chinese", "酒": "scrambled", "納期": "japanese",
        "カップの納期はいつですか": "japanese", "mug-12": "japanese",
        "scrambled": "scrambled", 'NEAR(" * x OR body:y': "", "the": "glaze order",
        "PO-731": "table", "140": "table", "4,500 porcelain グレイシャー": "table",
    }  # fmt: skip
    found = {text: " ".join(sorted(one["title"][:-4] for one in search(store, text))) for text in expected}
    assert found == expected
    assert [one.get("lacks") for one in search(store, "glacier zirconium")] == [["zirconium"]]


def test_each_document_gives_its_best_passage_with_the_page(store):
    pages = [
        "The kiln is new.",
        "Filler text here.\n" * 400 + "The kiln cracked on Monday.\n" + "More filler.\n" * 99,
    ]
    record(store, paper(1, "\n\n".join(pages), page_starts=(0, len(pages[0]) + 2)), [])
    for day in range(2, 20):
        record(store, paper(day, f"The kiln is fine, says report {day} of the many that we get."), [])
    record(store, paper(20, "Kiln, kiln, kiln."), [])
    [match] = search(store, "cracked kiln")
    assert (match["page"], match["issued_at"].day, len(match["passage"]) < 400) == (2, 1, True)
    assert "\nThe kiln cracked on Monday.\n" in match["passage"]
    assert [len(search(store, "kiln", limit=limit)) for limit in (1, 10, 50)] == [1, 10, 20]
    assert search(store, "kiln")[0]["passage"] == "Kiln, kiln, kiln."


@pytest.mark.parametrize(
    ("text", "limit"), [("", 1), ("?!", 1), (None, 1), ("a" * 3000, 1), ("kiln", 0), ("kiln", "5")]
)
def test_bad_arguments(store, text, limit):
    with pytest.raises(FactstoreError, match=r"some words|limit must"):
        search(store, text, limit=limit)
