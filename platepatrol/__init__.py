"""Plate Patrol: a robot drives a small town by camera, reads parked cars' plates, and is scored."""

import gymnasium

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch

__all__ = ["Agent", "Briefing", "Command", "Observation", "Sketch"]

gymnasium.register(
    "PlatePatrol-v0",
    "platepatrol.envs.competition:PlatePatrolEnv",
    vector_entry_point="platepatrol.envs.vector:PlatePatrolBatch",
)
gymnasium.register(
    "PlatePatrolDrive-v0",
    "platepatrol.envs.driving:DriveEnv",
    vector_entry_point="platepatrol.envs.vector:DriveBatch",
)
gymnasium.register(
    "PlatePatrolSnapshot-v0",
    "platepatrol.envs.snapshot:SnapshotEnv",
    vector_entry_point="platepatrol.envs.vector:SnapshotBatch",
)
