"""Step 1 of the tutorial: steer by the road's edge."""

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.agents.textbook import LEFT, RIGHT, SPEED, EdgeFollower
from platepatrol.perception.plates import PlateReader


class MyAgent(Agent):
    def reset(self, briefing: Briefing) -> None:
        self.follower = EdgeFollower(briefing.frame_time)
        self.reader = PlateReader()

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], float(observation["time"])
        side = LEFT if time < 1 else RIGHT  # it takes a second to turn on to the outer loop
        turn = self.follower.steer(image, side)

        report = None
        for plate in self.reader.guess(image, thorough=False)[:1]:
            if plate.stall and plate.confidence > 0.9:
                report = (plate.stall, plate.text)
        return Command(SPEED, turn, report, finished=time > 21)  # a lap takes 21 s

    def draw(self, sketch: Sketch) -> None:
        self.follower.draw(sketch)
