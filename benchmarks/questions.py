"""An operator's ten questions: over attributes' views, in SQL that the peer takes too, and through `kinds`."""

import workload

TOTALS = {
    "Orders by status": 'select v, count(*) from "order/status" group by 1 order by 1',
    "Revenue by month": """
        select to_char(p.v, 'YYYY-MM'), sum(t.v) from "order/placed_at" p join "order/total" t using (e)
        group by 1 order by 1""",
    "Best-selling SKUs": """
        select c.v, sum(q.v) from "line/quantity" q join "line/sku" s using (e) join "sku/code" c on c.e = s.v
        group by 1 order by 2 desc, 1 limit 20""",
    "Best customers, merged": """
        select id.v, best.spent from (
            select coalesce(same.v, c.v) as e, sum(t.v) as spent
            from "order/customer" c join "order/total" t using (e) left join "core/same_as" same on same.e = c.v
            group by 1 order by 2 desc limit 20
        ) best join "shopify/customer_id" id using (e) order by 2 desc, 1""",
    "Totals before refunds": """select count(*), sum(v) from history."order/total" where op = 'retract' """,
}


def selective(number: int) -> dict[str, str]:
    """About the order, the customer or the hour of that number."""
    order, customer = workload.order(number)[1], workload.customer(number // 10 * 10)[1]
    return {
        "An order's lines": f"""
            select c.v, q.v from "shopify/order_id" o join "core/part_of" p on p.v = o.e
            join "line/quantity" q on q.e = p.e join "line/sku" s on s.e = p.e join "sku/code" c on c.e = s.v
            where o.v = '{order}' order by 1, 2""",
        "An order's status history": f"""
            select h.v, h.op from "shopify/order_id" o join history."order/status" h using (e)
            where o.v = '{order}' order by h.tx, h.op desc""",
        "A customer's orders": f"""
            select o.v, t.v from "shopify/customer_id" id join "order/customer" c on c.v = id.e
            join "shopify/order_id" o on o.e = c.e join "order/total" t on t.e = c.e
            where id.v = '{customer}' order by 1""",
        "A merged customer's total": f"""
            with survivor as (select e from "shopify/customer_id" where v = '{customer}'),
            account as (select e from survivor union all select d.e from survivor s join "core/same_as" d on d.v = s.e)
            select sum(t.v) from account join "order/customer" c on c.v = account.e
            join "order/total" t on t.e = c.e""",
        "An hour's revenue": f"""
            select count(*), sum(t.v) from "order/placed_at" p join "order/total" t using (e)
            where p.v >= '{workload.moment(number)}' and p.v < '{workload.moment(number + 97)}'""",
    }


# Without "kinds.", these also read the plain tables.
TOTALS_THROUGH_KINDS = {
    "Orders by status": "select status, count(*) from kinds.orders group by 1 order by 1",
    "Revenue by month": "select to_char(placed_at, 'YYYY-MM'), sum(total) from kinds.orders group by 1 order by 1",
    "Best-selling SKUs": """
        select s.code, sum(l.quantity) from kinds.order_lines l join kinds.skus s on s.e = l.sku
        group by 1 order by 2 desc, 1 limit 20""",
    "Best customers, merged": """
        select c.customer_id, best.spent from (
            select customer as e, sum(total) as spent from kinds.orders group by 1 order by 2 desc limit 20
        ) best join kinds.customers c using (e) order by 2 desc, 1""",
    "Totals before refunds": """
        select count(*), sum(h.v) from kinds.orders join history."order/total" h using (e) where h.op = 'retract' """,
}


def selective_through_kinds(number: int) -> dict[str, str]:
    order, customer = workload.order(number)[1], workload.customer(number // 10 * 10)[1]
    return {
        "An order's lines": f"""
            select s.code, l.quantity from kinds.orders o join kinds.order_lines l on o.e = any (l.part_of)
            join kinds.skus s on s.e = l.sku where o.shopify_order_id = '{order}' order by 1, 2""",
        "An order's status history": f"""
            select h.v, h.op from kinds.orders o join history."order/status" h using (e)
            where o.shopify_order_id = '{order}' order by h.tx, h.op desc""",
        "A customer's orders": f"""
            select o.shopify_order_id, o.total from kinds.customers c join kinds.orders o on o.customer = c.e
            where c.customer_id = '{customer}' order by 1""",
        "A merged customer's total": f"""
            select sum(o.total) from kinds.customers c join kinds.orders o on o.customer = c.e
            where c.customer_id = '{customer}'""",
        "An hour's revenue": f"""
            select count(*), sum(total) from kinds.orders
            where placed_at >= '{workload.moment(number)}' and placed_at < '{workload.moment(number + 97)}'""",
    }


def one_entity(number: int) -> str:
    return f"select * from kinds.orders where shopify_order_id = '{workload.order(number)[1]}'"


def point_read(number: int) -> str:
    return f"""select s.v from "shopify/order_id" o join "order/status" s using (e)
               where o.v = '{workload.order(number)[1]}'"""
