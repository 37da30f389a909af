"""Step 2 of the tutorial: let the frames vote on each plate."""

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.agents.textbook import LEFT, RIGHT, SPEED, EdgeFollower, PlateVotes


class MyAgent(Agent):
    def reset(self, briefing: Briefing) -> None:
        self.follower = EdgeFollower(briefing.frame_time)
        self.plates = PlateVotes(briefing.stalls)

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], float(observation["time"])
        side = LEFT if time < 1 else RIGHT  # it takes a second to turn on to the outer loop
        turn = self.follower.steer(image, side)
        report = self.plates.report(image)
        return Command(SPEED, turn, report, finished=time > 21)  # a lap takes 21 s

    def draw(self, sketch: Sketch) -> None:
        self.plates.draw(sketch)
