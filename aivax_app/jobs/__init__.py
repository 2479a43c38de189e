"""Work that must survive a restart. It is a row, written in the transaction that caused it.

| To do this | Use |
|---|---|
| Run a function later: now, at a time, or in order | `kinds.Kind`, which needs no table of its own |
| The same, with columns of your own | A table made from `tables.Queued`, and a `queues.Queue` |
| Work on rows that stay afterwards, such as documents | `leases.Leases` |
| Skip a chore while its feature is unused | `idleness.unless_empty` |
| Wait longer after each failure | `backoff.Backoff` |

`set_aside` has the work that kept failing, and `hold` stops every queue after a restore.
"""
