"""A robot of your own: larger, slower and on four wheels, with its camera on a mast."""

import math

from platepatrol import (
    Agent,
    Briefing,
    Command,
    Drivetrain,
    Mount,
    Observation,
    Robot,
    Settings,
    run_episode,
)

ROVER = Robot(
    name="rover",
    size=(0.18, 0.14, 0.1),
    mass=1.5,
    drive=Drivetrain(wheel_radius=0.04, wheel_spacing=0.17, wheelbase=0.1, torque=0.3),
    max_speed=0.8,
    max_turn=4.0,
    latency=0.1,
    camera=Mount(ahead=0.05, height=0.18, pitch=math.radians(20)),
    field_of_view=math.radians(90),
)


class FlatOut(Agent):
    camera_size = (320, 240)

    def reset(self, briefing: Briefing) -> None:
        self.top_speed = briefing.max_speed
        print(f"The camera is {briefing.camera_height} m up. The limit is {self.top_speed} m/s.")

    def act(self, observation: Observation) -> Command:
        return Command(speed=self.top_speed, finished=observation["time"] >= 2)


if __name__ == "__main__":
    result = run_episode(FlatOut, settings=Settings(track="plain", robot=ROVER))
    print(result.status, "after", result.time, "s")
