"""Texts in the charsets that offices really use, as files, mails and chats, with right, wrong and missing labels."""

import base64

from mail_support import chat, mail

TEXTS = {
    "cp1252": "Größe für Männer: 12 € à la pièce, livrée à Hélène.",
    "gb18030": "订单已经确认，交货日期改为五月十日，请查收附件。",
    "cp932": "ご注文ありがとうございます。納期は五月十日になります。",
    "cp950": "訂單已經確認，交貨日期改為五月十日，請查收附件。",
    "cp949": "주문이 확인되었습니다. 납기일은 오월 십일입니다.",
    "euc_jp": "ご注文ありがとうございます。納期は五月十日になります。",
    "cp1251": "Заказ подтверждён, срок поставки перенесён на десятое мая.",
    "cp1250": "Objednávka je potvrzena, dodání se přesouvá na desátého května.",
    "utf-8": "Größe 订单 ✓ confirmed",
}
LABELS = {"gb18030": "gb2312", "cp932": "Shift_JIS", "cp950": "big5", "cp949": "ks_c_5601-1987"}


def samples():
    """Each file's name and bytes."""
    for codec, whole in TEXTS.items():
        for length, text in (("long", whole), ("short", whole[:3])):
            content, name = text.encode(codec), f"{codec}-{length}"
            yield f"{name}.txt", b"PO-7: " + content + b"\nETD is 10 May.\n"
            yield f"{name}-chat.txt", chat(f"Ann: {text}", "Bo: ETD is 10 May.").encode(codec)
            for kind, label in (("right", LABELS.get(codec, codec)), ("ascii", "us-ascii"), ("none", None)):
                word = f"=?{label}?B?{base64.b64encode(content).decode()}?=" if label else content
                headers = {"Subject": word, "Content_Type": label and f"text/plain; charset={label}"}
                yield f"{name}-{kind}.eml", mail(content + b"\nETD is 10 May.\n", **headers)
