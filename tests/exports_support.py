"""Small exports in the shipped layouts. Every name in them is invented."""

ORDERS = "Name,Financial Status,Total,Lineitem quantity,Lineitem price,Lineitem sku"
PRODUCTS = "Handle,Title,Option1 Value,Variant SKU,Variant Price,Variant Barcode"
CUSTOMERS = "Customer ID,First Name,Email,Accepts Email Marketing"
AMAZON_ORDERS = "amazon-order-id\tproduct-name\tsku\tquantity\titem-price"
LISTINGS = "item-name\tseller-sku\tquantity\tasin1\tproduct-id\tproduct-id-type"
FBA_STOCK = "sku\tfnsku\tasin\tafn-fulfillable-quantity"
RECEIPTS = "Receipt no,Item code,Client SKU,Quantity received"

_KEYS = """
    select distinct on (f.e) f.e, f.a || ' ' || f.v from facts f
    join "fs/ident" ident on ident.v = f.a join "fs/unique" is_key on is_key.e = ident.e
    where is_key.v = 'identity' order by f.e, f.a, f.v
"""


def values(store, key, attribute):
    """Each entity's value of an attribute as text, by its key. A ref is the first key of its target."""
    sql = "select k.v, f.v from facts k join facts f using (e) where k.a = %s and f.a = %s"
    found = dict(store.query(sql, [key, attribute]).rows)
    if store.attributes()[attribute].type != "ref":
        return found
    names = dict(store.query(_KEYS).rows)
    return {name: names[int(target)].split(" ", 1)[1] for name, target in found.items()}


def business_facts(store):
    """All that exports state, with keys in place of IDs, so that two stores can be compared."""
    names, attributes = dict(store.query(_KEYS, max_rows=10**6).rows), store.attributes()
    return sorted(
        (names[e], a, names[int(v)] if attributes[a].type == "ref" else v)
        for e, a, v in store.query("select e, a, v from facts", max_rows=10**6).rows
        if e in names and not names[e].startswith(("fs/", "document/"))
    )


def problems(report):
    return [(problem.row, problem.column, problem.rejected) for problem in report.problems]


def held(store, attribute):
    """An attribute's values as text, sorted."""
    return sorted(v for [v] in store.rows("select v from facts where a = %s", [attribute]))


def count_and_sum(store, attribute):
    [[count, total]] = store.rows(f'select count(*), sum(v) from "{attribute}"')
    return count, str(total)
