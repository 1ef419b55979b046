"""The record contract: records from attempts, and the contract's figures for them."""
