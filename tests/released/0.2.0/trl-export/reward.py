"""GRPOTrainer(..., reward_funcs=REWARDS). GRPOConfig(reward_weights=[1, 0]) only logs the second."""

from scenegauge import format_reward, reward

REWARDS = [reward, format_reward]
