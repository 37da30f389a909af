"""Step 3 of the tutorial: wait for pedestrians."""

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.agents.textbook import (
    CROSSWALKS,
    FINISH,
    PEDESTRIAN,
    SPEED,
    EdgeFollower,
    LineCounter,
    Throttle,
    Wait,
    edge_to_follow,
)
from platepatrol.perception.plates import PlateReader


class MyAgent(Agent):
    def reset(self, briefing: Briefing) -> None:
        self.follower = EdgeFollower(briefing.frame_time)
        self.lines = LineCounter()
        self.throttle = Throttle(briefing.frame_time)
        self.wait: Wait | None = None
        self.reader = PlateReader()

    def act(self, observation: Observation) -> Command:
        self.image, time = observation["camera"], float(observation["time"])
        has_passed_line = self.lines.update(self.image)
        if has_passed_line and self.lines.count in CROSSWALKS:
            self.wait = Wait(PEDESTRIAN, time)
        is_still = self.throttle.speed == 0  # until then, things cross the box as the robot moves
        if self.wait and is_still and self.wait.is_over(self.image, time):
            self.wait = None

        speed = self.throttle.towards(0 if self.wait else SPEED)
        turn = self.follower.steer(self.image, edge_to_follow(self.lines.count))
        turn *= speed / SPEED  # the same curve at any speed

        report = None
        for plate in self.reader.guess(self.image, thorough=False)[:1]:
            if plate.stall and plate.confidence > 0.9:
                report = (plate.stall, plate.text)
        return Command(speed, turn, report, finished=self.lines.count == FINISH)

    def draw(self, sketch: Sketch) -> None:
        if self.wait:
            PEDESTRIAN.draw(sketch, self.image)
