"""The pieces that the analyses share: arrays by system and task, intervals and verdicts."""
