"""The page that an expert fills in. It is made from a `Form` alone, so it can hold nothing else."""

from itertools import groupby

from riskcard.report.pages.rendering import policy, render, static
from riskcard.workflows.answer_code import CANNOT_SAY, UNANSWERED, opening, word
from riskcard.workflows.forms import Form


def form_page(form: Form) -> str:
    """Style rules show each answer's word of the code, since a phone may run no script in an attachment."""
    questions = [
        {
            "number": number,
            "prompt": prompt,
            "words": {
                choice: word(form.expert, code, choice)
                for choice in (*range(len(prompt.choices)), CANNOT_SAY, UNANSWERED)
            },
        }
        for number, (code, prompt) in enumerate(form.questions.items(), 1)
    ]
    rules = [
        f"main:has(#q{number}-{choice}:checked) #w{number}-{choice} {{ display: inline; }}"
        for number, prompt in enumerate(form.questions.values(), 1)
        for choice in (*range(len(prompt.choices)), CANNOT_SAY, UNANSWERED)
    ]
    style, script = "\n".join([static("theme.css", "base.css", "form.css"), *rules]), static("form.js")
    labels = [prompt.label for prompt in form.questions.values()]
    return render(
        "form.html",
        nouns=form.nouns,
        expert=form.expert,
        questions=questions,
        sections=[
            (label, [question for _, question in own])
            for label, own in groupby(zip(labels, questions, strict=True), lambda pair: pair[0])
        ],
        opening=opening(form.expert, len(questions)),
        cannot_say=CANNOT_SAY,
        unanswered=UNANSWERED,
        style=style,
        script=script,
        policy=policy(style, script),
    )
