"""Count every model call, and keep the study within its budget.

A call goes from Inspect through `intercept` to `gateway.Gateway.request`. That reserves its worst
case (`budget`), sends it, prices the reply (`billing`), and writes the outcome to the `ledger`.
"""
