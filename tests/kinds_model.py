"""A naive model of kinds: their rows, worked out in Python from the attributes' views."""

from collections import defaultdict

ROLES = {
    "x/same_as": "same_as",
    "x/shape": "shape_name",
    "x/needs": "shape_signature",
    "x/about": "shape_doc",
}


def merged_entities(read, attributes, same_as):
    """Each survivor's values by attribute. `read(sql)` gives rows."""
    held = defaultdict(lambda: defaultdict(list))
    for ident in attributes:
        for e, v in read(f'select e, v from "{ident}"'):
            held[e][ident].append(v)
    links = {e: min(values[same_as]) for e, values in held.items() if same_as in values}

    def survivor_and_distance(start):
        e, distance = start, 0
        while e in links:
            e, distance = links[e], distance + 1
            if distance > len(links):
                return start, 0  # it leads into a cycle
        return e, distance

    merged = defaultdict(dict)
    for e in sorted(held, key=lambda e: (survivor_and_distance(e)[1], -e)):
        into = merged[survivor_and_distance(e)[0]]
        for ident, values in held[e].items():
            if attributes[ident].type == "ref":
                values = [survivor_and_distance(v)[0] for v in values]
            if attributes[ident].cardinality == "many":
                into[ident] = sorted({*into.get(ident, ()), *values})
            else:
                into.setdefault(ident, values[0])
    return merged


def rows_of(kind, merged):
    return [
        [e, *(values.get(column.attribute) for column in kind.columns)]
        for e, values in sorted(merged.items())
        if kind.includes(values)
    ]
