"""The second baseline: the shop's data in plain tables, as an application would keep it, in the same Postgres."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import median
from typing import Any

import psycopg

import factstore
import questions
from scoreboard import shown

Ask = Callable[[str], Sequence[Sequence[Any]]]

# Each table's definition, and where its rows come from. None of them comes from `kinds`, whose answers they check.
_TABLES = {
    "skus (e bigint PRIMARY KEY, code text UNIQUE)": 'select e, v from "sku/code"',
    "customers (e bigint PRIMARY KEY, customer_id text UNIQUE)": 'select e, v from "shopify/customer_id"',
    """orders (e bigint PRIMARY KEY, customer bigint, placed_at timestamptz, shopify_order_id text UNIQUE,
               status text, total numeric, currency text)""": """
        select id.e, coalesce(same.v, c.v), p.v, id.v, s.v, t.v, m.v from "shopify/order_id" id
        join "order/customer" c using (e) join "order/placed_at" p using (e) join "order/status" s using (e)
        join "order/total" t using (e) join "core/currency" m using (e)
        left join "core/same_as" same on same.e = c.v""",
    "order_lines (e bigint PRIMARY KEY, part_of bigint, sku bigint, line_item_id text UNIQUE, quantity numeric)": """
        select e, p.v, s.v, id.v, q.v from "shopify/line_item_id" id
        join "core/part_of" p using (e) join "line/sku" s using (e) join "line/quantity" q using (e)""",
    "earlier_totals (e bigint, v numeric, op text)": """
        select e, v, op from history."order/total" where op = 'retract'""",
}
_INDEXES = (
    "orders (customer)",
    "orders (placed_at)",
    "order_lines (part_of)",
    "order_lines (sku)",
    "earlier_totals (e)",
)


@contextmanager
def plain_tables(admin_dsn: str, store: str) -> Iterator[Ask]:
    """A copy of the store's shop in a database of its own, vacuumed and analyzed."""
    with psycopg.connect(admin_dsn, autocommit=True) as server:
        server.execute("CREATE DATABASE plain TEMPLATE template0 LOCALE 'C'")
        with (
            psycopg.connect(
                admin_dsn, dbname=store, options="-c search_path=current -c enable_nestloop=off"
            ) as source,
            psycopg.connect(admin_dsn, dbname="plain", autocommit=True, prepare_threshold=None) as plain,
        ):
            for table, rows in _TABLES.items():
                plain.execute(f"CREATE TABLE {table}")
                with (
                    source.cursor().copy(f"COPY ({rows} order by 1) TO STDOUT") as out,
                    plain.cursor().copy(f"COPY {table.split()[0]} FROM STDIN") as into,
                ):
                    for data in out:
                        into.write(data)
            source.close()
            for index in _INDEXES:
                plain.execute(f"CREATE INDEX ON {index}")
            plain.execute("VACUUM ANALYZE")
            plain.execute("SET TimeZone = 'UTC'; SET jit = off")
            yield lambda sql: plain.execute(
                sql.replace("kinds.", "").replace('history."order/total"', "earlier_totals")
            ).fetchall()
        server.execute("DROP DATABASE plain")


def _timed(ways: Mapping[str, tuple[Ask, Sequence[str]]]) -> dict[str, float]:
    """Median milliseconds of each way's statements, taking turns. All must give the same answers."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for statements in zip(*(statements for _, statements in ways.values()), strict=True):
        answers = []
        for (name, (ask, _)), sql in zip(ways.items(), statements, strict=True):
            started = time.perf_counter()
            answers.append(list(map(list, ask(sql))))
            times[name].append(1000 * (time.perf_counter() - started))
        if any(answer != answers[0] for answer in answers):
            raise SystemExit(f"The answers differ: {dict(zip(statements, answers, strict=True))}")
    return {name: median(taken) for name, taken in times.items()}


def compare_with_plain_tables(admin_dsn: str, store: str, numbers: Sequence[int], turns: int) -> None:
    """Prints a table. `numbers` are the orders to ask about, and `turns` how often each total is asked for."""
    dsn = factstore.Admin(admin_dsn).actor(store, "analyst", kind="read-only").dsn
    with (
        plain_tables(admin_dsn, store) as plain,
        factstore.connect(dsn) as opened,
        psycopg.connect(dsn, autocommit=True, prepare_threshold=None) as client,
    ):
        opened.kinds()

        def in_sql(sql: str) -> list[Any]:
            return client.execute(sql).fetchall()

        print("\n| ms | Plain tables | `kinds`, by `query` | `kinds`, by an SQL client | Attribute views |")
        print("|---|---|---|---|---|")
        for label, sql in questions.TOTALS_THROUGH_KINDS.items():
            same = [sql] * turns
            views = opened.rows, [questions.TOTALS[label]] * turns
            base, *others = _timed(
                {"plain": (plain, same), "query": (opened.rows, same), "sql": (in_sql, same), "views": views}
            ).values()
            print(
                f"| {label} | {shown(base)} | {' | '.join(f'{shown(ms)} ({ms / base:.1f}×)' for ms in others)} |",
                flush=True,
            )
        for label in questions.selective(0):
            # Through `kinds` a survivor has its duplicates' orders too, so that question asks about one with none.
            asked = [n + 2000 * (label == "A customer's orders") for n in numbers]
            same = [questions.selective_through_kinds(n)[label] for n in asked]
            views = opened.rows, [questions.selective(n)[label] for n in asked]
            taken = _timed({"query": (opened.rows, same), "sql": (in_sql, same), "views": views})
            print(f"| {label} | | {' | '.join(map(shown, taken.values()))} |", flush=True)
        same = list(map(questions.one_entity, numbers))
        taken = _timed({"query": (opened.rows, same), "sql": (in_sql, same)})
        print(f"| One order, every column | | {' | '.join(map(shown, taken.values()))} | |")
