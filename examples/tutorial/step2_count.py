"""Step 2 of the tutorial: count the marker lines, and let the count choose the way."""

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.agents.textbook import FINISH, SPEED, EdgeFollower, LineCounter, edge_to_follow
from platepatrol.perception.plates import PlateReader


class MyAgent(Agent):
    def reset(self, briefing: Briefing) -> None:
        self.follower = EdgeFollower(briefing.frame_time)
        self.lines = LineCounter()
        self.reader = PlateReader()

    def act(self, observation: Observation) -> Command:
        image = observation["camera"]
        self.lines.update(image)
        turn = self.follower.steer(image, edge_to_follow(self.lines.count))

        report = None
        for plate in self.reader.guess(image, thorough=False)[:1]:
            if plate.stall and plate.confidence > 0.9:
                report = (plate.stall, plate.text)
        return Command(SPEED, turn, report, finished=self.lines.count == FINISH)

    def draw(self, sketch: Sketch) -> None:
        self.lines.draw(sketch)
