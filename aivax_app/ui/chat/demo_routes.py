"""The demo shop's sign-in, and the order API that the sample gateway's actions call."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request

from aivax_app.chat.clients import demo_orders

router = APIRouter(prefix="/demo")

Customer = Annotated[str, Path(pattern=r"^[\w-]+$", max_length=64)]


@router.post("/sign-in")
async def sign_in(request: Request) -> dict[str, str]:
    return {"identity": await demo_orders.sign_in(request.client.host if request.client else "")}


@router.get("/api/customers/{customer}/orders")
async def list_orders(request: Request, customer: Customer) -> dict[str, Any]:
    demo_orders.expect_key(request.headers.get("authorization", ""))
    return {"orders": [await demo_orders.order_of(customer)]}


@router.post("/api/customers/{customer}/orders/{number}/cancel")
async def cancel_order(request: Request, customer: Customer, number: str) -> dict[str, Any]:
    demo_orders.expect_key(request.headers.get("authorization", ""))
    return await demo_orders.cancel(customer, number)
