import swarmeval as se
from swarmeval.bundled import EXAMPLES

report = se.report(EXAMPLES / "attempts.csv", output="report", margin=3)
print(report.headline, report.page, report.summary["verdict"])

from swarmeval.views.blocks import Section, Text

result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))
answer = f"The swarm is {result.verdict}."
Section(Text(answer, "lead"), summary={"verdict": result.verdict, "headline": answer})
