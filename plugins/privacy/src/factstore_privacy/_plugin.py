"""The hook. Every run of the CLI imports this module, so the patterns are imported only when it is called."""

import factstore

_PACK = "factstore-core"


@factstore.hookimpl
def register_personal_data_rules() -> list["factstore.PersonalDataRule"]:
    from ._address import holds_home_address, mask_home_addresses
    from ._attributes import is_business_place, is_identifier, is_message_id, is_personal
    from ._email import holds_email, mask_emails
    from ._phone import holds_bare_phone, holds_phone, mask_bare_phones, mask_phones

    rule = factstore.PersonalDataRule
    # Stores record these names and refuse writes when one goes missing: never rename or drop one.
    return [
        rule(
            "email",
            "an e-mail address",
            found_in=holds_email,
            mask=mask_emails,
            applies_to=lambda attribute: not is_message_id(attribute),
            pack=_PACK,
        ),
        rule("phone", "a phone number", found_in=holds_phone, mask=mask_phones, pack=_PACK),
        rule(
            "bare-phone",
            "what looks like a phone number",
            found_in=holds_bare_phone,
            mask=mask_bare_phones,
            applies_to=lambda attribute: not is_identifier(attribute),
            pack=_PACK,
        ),
        rule(
            "home-address",
            "a home address",
            found_in=holds_home_address,
            mask=mask_home_addresses,
            applies_to=lambda attribute: not is_business_place(attribute),
            pack=_PACK,
        ),
        rule("personal-attribute", "a person's details", applies_to=is_personal, pack=_PACK),
    ]
