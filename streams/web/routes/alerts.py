"""List alerts, read the complaints behind one, and acknowledge it."""

from dataclasses import replace
from typing import Annotated

import msgspec
from fastapi import Query

from ....models.errors import UserError
from ....processors.alerts.records import Kind
from ....processors.queries import AlertStatus
from ....processors.queries import alerts as queries
from ....processors.queries.alerts import AlertPage, AlertRow
from ....processors.queries.reviews import ReviewPage
from ..access import Caller, shown_to
from ..filtering import Everything
from ..routing import Cursor, Id, Limit, Routes
from ..service import TheDatabase

routes = Routes("alerts", "/v1/alerts")


@routes.read("")
def list_(
    asked: Everything,
    product_id: Annotated[str | None, Query(description="The same as `product`.")] = None,
    kind: Kind | None = None,
    status: AlertStatus | None = None,
    only_open: Annotated[bool, Query(alias="open", description="Means `status=open`.")] = False,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> AlertPage:
    """List the alerts on rising complaints, new complaints and bad new products, newest first."""
    if only_open and status not in (None, "open"):
        raise UserError(f"No alert is both open and {status}. Leave out `open` or `status`.")
    if product_id is not None:
        products = [product_id, *(asked.filter.product or ())]
        asked = replace(asked, filter=replace(asked.filter, product=products))
    with asked.selection() as selection:
        status = "open" if only_open else status
        return queries.alert_page(selection, kind=kind, status=status, cursor=cursor, limit=limit)


@routes.read("/{alert_id}")
def one(alert_id: Id, database: TheDatabase) -> AlertRow:
    """Get one alert, with its present status."""
    with database.read() as db:
        return queries.one_alert(db, alert_id)


@routes.read("/{alert_id}/reviews")
def reviews(
    alert_id: Id, asked: Everything, role: Caller, cursor: Cursor = None, limit: Limit = 20
) -> ReviewPage:
    """List the reviews that make an alert's complaint, including those since it was raised."""
    with asked.selection() as selection:
        page = queries.complaint_page(selection, alert_id, cursor=cursor, limit=limit)
    return msgspec.structs.replace(page, reviews=shown_to(role, page.reviews))


@routes.full("/{alert_id}/ack", "POST")
def ack(alert_id: Id, database: TheDatabase) -> AlertRow:
    """Mark an alert as handled. Doing so a second time changes nothing."""
    return queries.acknowledge(database, [alert_id])[0]
