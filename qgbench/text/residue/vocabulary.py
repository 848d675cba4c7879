"""The words with which models label and introduce a question, as patterns that ignore case."""

QUESTION = (
    "question|query|frage|pregunta|pergunta|domanda|vraag|întrebare|soru|câu hỏi|вопрос|ερώτηση"
    "|سؤال|السؤال|प्रश्न|सवाल|คำถาม|질문|質問|问题|問題"
)
ANSWER = (
    "answer|ans|antwort|respuesta|resposta|risposta|réponse|antwoord|răspuns|cevap|trả lời|đáp án"
    "|ответ|απάντηση|الجواب|الإجابة|उत्तर|คำตอบ|정답|답변|답|回答|答え|答案"
)
# What may stand before "question" in a label.
QUALIFIER = (
    "the|a|my|your|one|final|generated?|possible|suggested|proposed|sample|example|new|revised"
    "|good|suitable|relevant|corresponding|quiz|reading|comprehension"
)
# How a model opens its reply.
ASSENT = (
    "sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright|great|got it|klar|gerne"
    "|(?:i['’]d be |i['’]m )?(?:happy|glad) to help|no problem"
    "|natürlich|claro|por supuesto|bien sûr|certo|конечно|好的|当然|はい"
)
PRESENTING = (
    "here(?: is|['’]s| are| it is| you go)|below is|hier ist|hier is|aquí (?:tienes|está|hay)"
    "|aqui está|voici|ecco|iată|işte|đây là|вот|ορίστε|إليك|以下是|다음은"
    "|这是(?![什哪谁几怎])"  # before these characters, it asks "what is this"
)
