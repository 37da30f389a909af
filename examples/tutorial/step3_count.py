"""Step 3 of the tutorial: count the marker lines, and let the count choose the way."""

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.agents.textbook import (
    FINISH,
    SPEED,
    EdgeFollower,
    LineCounter,
    PlateVotes,
    edge_to_follow,
)


class MyAgent(Agent):
    def reset(self, briefing: Briefing) -> None:
        self.follower = EdgeFollower(briefing.frame_time)
        self.plates = PlateVotes(briefing.stalls)
        self.lines = LineCounter()

    def act(self, observation: Observation) -> Command:
        image = observation["camera"]
        self.lines.update(image)
        turn = self.follower.steer(image, edge_to_follow(self.lines.count))
        report = self.plates.report(image)
        return Command(SPEED, turn, report, finished=self.lines.count == FINISH)

    def draw(self, sketch: Sketch) -> None:
        self.lines.draw(sketch)
