"""Step 2 of the tutorial: let the frames vote on each plate."""

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.agents.textbook import LEFT, RIGHT, SPEED, EdgeFollower, PlateVotes


class MyAgent(Agent):
    def reset(self, briefing: Briefing) -> None:
        self.follower = EdgeFollower(briefing.frame_time)
        self.plates = PlateVotes(briefing.stalls)

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], float(observation["time"])
        turn = self.follower.steer(image, LEFT if time < 1 else RIGHT)
        return Command(SPEED, turn, self.plates.report(image), finished=time > 21)

    def draw(self, sketch: Sketch) -> None:
        self.plates.draw(sketch)
