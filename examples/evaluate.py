"""Compare three baselines and your own agent on the same unseen mazes, and write a report."""

from my_agent import act

from ninja_agents.evaluation import evaluate

# You can also add "pretrained", or the folder of a training run, to this list.
evaluation = evaluate(["planner", "beeline", "random", act], "Ninja/Maze-v0", seeds=range(100))
evaluation.show()
evaluation.save("runs/evaluation")

lost = [row.seed for row in evaluation.rows_by_agent["beeline"] if not row.won]
print(f"\nbeeline lost on seeds {lost}. Open runs/evaluation/report.html to see how.")
