"""The four providers on loopback. Each refuses what its documentation says the real one refuses."""

from tests.support.messengers.double import sample
from tests.support.messengers.evolution import Evolution
from tests.support.messengers.kapso import Kapso
from tests.support.messengers.telegram import Telegram
from tests.support.messengers.zapi import Zapi

__all__ = ["ALL", "Evolution", "Kapso", "Telegram", "Zapi", "sample"]

ALL = [Telegram, Zapi, Evolution, Kapso]
