"""What Prometheus is told."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "scenetrace_requests", "HTTP requests.", ("route", "status"), registry=registry
        )
        self.seconds = Histogram(
            "scenetrace_request_seconds", "Time to answer a request.", ("route",), registry=registry
        )
        self.batch = Histogram(
            "scenetrace_batch_size",
            "Questions that were answered together.",
            buckets=(1, 2, 4, 8, 16, 32, 64, 128),
            registry=registry,
        )
        self.queued = Gauge("scenetrace_queued_questions", "Questions waiting.", registry=registry)


class Measured:
    """Labels are the routes' templates, so a caller cannot invent new ones."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noted)
        finally:
            route = scope.get("route")
            known = scope["method"] in (getattr(route, "methods", None) or ())
            name = f"{scope['method']} {route.path}" if route and known else "other"
            self._metrics.requests.labels(name, status).inc()
            self._metrics.seconds.labels(name).observe(time.perf_counter() - began)
