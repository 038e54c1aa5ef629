"""`Store.mask_personal_data`."""

from pathlib import Path

import pytest

from factstore import PersonalDataRule

pytestmark = pytest.mark.factstore_packs("factstore-core")


def test_what_is_found_is_masked_whole_and_the_rest_stays(store):
    expected = {
        "Ask Mei <mei.lin+po@factory.example> by 5 May": "Ask Mei <[e-mail address]> by 5 May",
        "请联系liwei88@example.cn确认": "请联系[e-mail address]确认",
        "ann [at] example [dot] com pays": "[e-mail address] pays",
        "ETD 5 May, call +86 138 1234 5678 or (415) 555-0132": "ETD 5 May, call [phone number] or [phone number]",
        "Tel: 030 1234567. Total 41.50": "Tel: [phone number]. Total 41.50",
        "司机 13812345678/13600002222 明天到": "司机 [phone number] 明天到",
        "Ship to 12 Elm Street, Apt 4, Springfield, IL 62704 on 5 May": "Ship to [home address] on 5 May",
        "Lieferung an Hauptstraße 5, 10115 Berlin bis Mai": "Lieferung an [home address] bis Mai",
        "ELM GROCERY #12 410 OAK AVE SALEM OR": "ELM GROCERY #12 410 OAK AVE SALEM OR",
        "POS BLUE HERON 410 OAK AVE SALEM OR": "POS BLUE HERON 410 OAK AVE SALEM OR",
        "ANN EXAMPLE 410 OAK AVE SALEM OR": "ANN EXAMPLE [home address]",
        "Order 112-1234567-1234567：total 41.50": "Order 112-1234567-1234567：total 41.50",
    }
    assert {text: store.mask_personal_data(text) for text in expected} == expected


def test_no_masked_value_is_refused_and_few_are_left_out_whole(store, register):
    rows = [
        line.split("\t") for line in Path(__file__).with_name("values.tsv").read_text("utf-8").splitlines()
    ]
    masked = [store.mask_personal_data(row[3].replace("\\n", "\n")) for row in rows if row[1] == "personal"]
    register("order/note")
    assert store.check([{"e": f"tmp:{n}", "a": "order/note", "v": v} for n, v in enumerate(masked)]) == []
    assert sum(text.startswith("[left out") for text in masked) <= len(masked) / 50


def test_a_rule_that_cannot_mask_leaves_the_text_out(store, plugin):
    rule = PersonalDataRule("badge", "a badge number", found_in=lambda text: "B-" in text)
    plugin(register_personal_data_rules=lambda: [rule])
    assert store.mask_personal_data("Signed by B-1204") == "[left out: it holds a badge number]"
