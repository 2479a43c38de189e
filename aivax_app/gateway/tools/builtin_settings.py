"""Which built-in tools a gateway has, and their options."""

from aivax_app.wire import Wire


class SentinelOptions(Wire):
    pass


class BuiltinOptions(Wire):
    pass
