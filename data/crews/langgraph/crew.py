"""A crew in LangGraph: a planner, a solver with a tool, and a checker on another provider."""

import sys

from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic import BaseModel


class Verdict(BaseModel):
    answer: str


@tool
def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


def planner(state):
    model = ChatOpenAI(model="gpt-4.1", temperature=0.2)
    plan = model.invoke([("system", "Plan how to answer the question."), *state["messages"]])
    return {"messages": [("user", plan.text)]}


def solver(state):
    model = ChatOpenAI(model="gpt-4.1-mini", streaming=True).bind_tools([multiply])
    orders = ("system", "Follow the plan step by step, and state your answer.")
    return {"messages": [model.invoke([orders, *state["messages"]])]}


def checker(state):
    question, *_, work = state["messages"]
    model = ChatAnthropic(model="claude-haiku-4-5").with_structured_output(Verdict)
    orders = ("system", f"Check the work on this question: {question.text}")
    return {"messages": [("ai", model.invoke([orders, ("user", work.text)]).answer)]}


graph = StateGraph(MessagesState)
for node in (planner, solver, checker, ToolNode([multiply])):
    graph.add_node(node)
graph.add_edge(START, "planner").add_edge("planner", "solver").add_edge("tools", "solver")
graph.add_conditional_edges("solver", tools_condition, {"tools": "tools", "__end__": "checker"})

result = graph.compile().invoke({"messages": [("user", sys.stdin.read())]})
print("ANSWER:", result["messages"][-1].text)
