from ._questions import Question, QuestionError, ask, delete_question, question, questions, save_question

__all__ = ["Question", "QuestionError", "ask", "delete_question", "question", "questions", "save_question"]
