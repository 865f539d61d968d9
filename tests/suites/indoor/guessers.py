"""Guessers that read all the questions about a place. They share no code with the build or the audit."""

import re
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import GroupKFold, cross_val_predict


def by_place(bench):
    places = defaultdict(list)
    for item, answer in bench.pairs():
        places[bench.place_of(item.scene)].append((item, answer))
    return places


def is_called_the(name, pairs):
    return any(
        re.search(rf"\bthe {re.escape(name)}\b(?![ -](table|bin|can|chair))", item.question) for item, _ in pairs
    )


def given_away_counts(bench):
    """The counting questions about a kind that another question calls "the ..." and is about."""
    found = []
    for pairs in by_place(bench).values():
        for item, answer in pairs:
            for name in answer.evidence["categories"] if "counting" in item.task else ():
                about = [pair for pair in pairs if name in pair[1].evidence["categories"]]
                found += [item.id] * is_called_the(name, about)
    return found


def counting_score(bench, otherwise):
    """Of one who answers 1 where another question says "the chair"."""
    earned = []
    for pairs in by_place(bench).values():
        for item, answer in pairs:
            if item.task == "object_counting":
                guess = 1 if is_called_the(answer.evidence["categories"][0], pairs) else otherwise
                error = abs(guess - answer.answer) / answer.answer
                earned.append(np.mean([error <= step / 20 + 1e-9 for step in range(1, 11)]))
    return 100 * np.mean(earned)


def order_score(bench):
    """Of one who takes the order that fits the frames of other questions, and the options of other orders."""
    earned = []
    for pairs in by_place(bench).values():
        named_at = defaultdict(list)
        for item, answer in pairs:
            frames = re.findall(r"frame (\d+) of", item.question)
            for name in [*answer.evidence["categories"], *(item.options or ())] if len(frames) == 1 else ():
                named_at[name].append(int(frames[0]))
        orders = [(item, answer) for item, answer in pairs if item.task == "obj_appearance_order"]
        for item, answer in orders:
            votes = Counter(
                pair
                for other, _ in orders
                for option in (other.options if other is not item else ())
                for pair in combinations(option.split(", "), 2)
            )
            merits = [
                sum(
                    (votes[a, b] - votes[b, a]) / 4
                    + (np.sign(min(named_at[b]) - min(named_at[a])) if named_at[a] and named_at[b] else 0)
                    for a, b in combinations(option.split(", "), 2)
                )
                for option in item.options
            ]
            earned.append("ABCD"[int(np.argmax(merits))] == answer.answer)
    return 100 * np.mean(earned)


def _described(pairs):
    """For each question: its names, and how often each other task names one of them, or all."""
    for item, answer in pairs:
        names = answer.evidence["categories"]
        features = Counter({"questions": len(pairs)})
        for other, theirs in pairs:
            shared = len(set(names) & set(theirs.evidence["categories"]))
            if other is not item and shared:
                features[f"{shared} in {other.task}"] += 1
                features["same first"] += names[0] == theirs.evidence["categories"][0] and shared == len(names)
        yield item, answer, dict(features) | {f"role {k}": name for k, name in enumerate(names)}


def forest_replies(bench):
    """A forest for each task, fitted on other places."""
    rows = defaultdict(list)
    for place, pairs in by_place(bench).items():
        offers = Counter(option for item, _ in pairs for option in item.options or ())
        subjects = Counter(name for _, answer in pairs for name in answer.evidence["categories"])
        for item, answer, features in _described(pairs):
            for letter, option in zip("ABCD", item.options or [""], strict=False):
                own = {"option": option, "offers": offers[option], "subject": subjects[option]}
                target = letter == answer.answer if item.options else np.log(answer.answer)
                rows[item.task].append((place, item, letter, features | own, target))
    replies = []
    for task_rows in rows.values():
        places, items, letters, features, targets = zip(*task_rows, strict=True)
        is_choice = bool(items[0].options)
        forest = (RandomForestClassifier if is_choice else RandomForestRegressor)(
            30, min_samples_leaf=3, random_state=0
        )
        matrix = DictVectorizer(sparse=False).fit_transform(features)
        method = "predict_proba" if is_choice else "predict"
        guesses = cross_val_predict(forest, matrix, np.array(targets), groups=places, cv=GroupKFold(5), method=method)
        offered = defaultdict(list)
        for item, letter, guess in zip(items, letters, guesses, strict=True):
            offered[item.id].append((guess[1], letter) if is_choice else (0, f"{np.exp(guess):.1f}"))
        replies += [{"id": name, "response": max(each)[1]} for name, each in offered.items()]
    return replies
