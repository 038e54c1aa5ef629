"""Facts about words that the search relies on."""

# These frame a question more than they say what it is about, so they count for little in one.
LIGHT_WORDS = """
    ask best come consider current currently decide describe explain feel find first get give go good happen keep kind
    know last late learn let like likely long look lot make many may mean mention much name need new often one people
    put really recall recent recently remember say see share show sort start take talk tell thing think time try type
    use want way well work
"""

# With a layer or a date, these ask for a list: "what did we work on yesterday?"
LISTING_WORDS = """
    active change codebase done everything going important known list main memory note open outstanding project
    repo repository save store
"""

# The words by which a question asks for a layer.
LAYER_WORDS = {
    "goal": "goal objective todo",
    "caveat": "caveat warning pitfall gotcha rule",
    "learning": "learnings lesson insight decision",
}

# These ask for one only in a question that has no other subject: "what did we decide?"
LAYER_VERBS = {"goal": "achieve", "caveat": "avoid beware careful watch", "learning": "decide learn"}

# Words that stand for one another in software work. Small embedding models know few of these senses.
SYNONYMS = """
    deploy deployment release ship publish rollout, database db, repository repo, config configuration settings,
    auth authentication login signin, credential secret password, dependency package library, doc docs documentation,
    directory folder dir, environment env, production prod, development dev, kubernetes k8s, postgres postgresql pg,
    javascript js, typescript ts, bug defect, error exception failure, delete remove erase, start launch boot,
    slow latency performance, flaky intermittent, test spec, ci pipeline, rollback revert undo, memory ram,
    app application, lint linter, upgrade bump, job task worker, customer client buyer, supplier vendor,
    price cost, endpoint route, install setup, compile build, image photo picture
"""

# Forms that a stemmer cannot undo. Those that are also other words, such as "left" and "bit", are left out.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, deal dealt, draw drew drawn,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
    fight fought, find found, fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen,
    get got gotten, give gave given, go went gone goes, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, learn learnt,
    lend lent, lose lost, make made, man men, mean meant, meet met, mouse mice, pay paid, ride rode ridden,
    run ran, say said, see saw seen, seek sought, sell sold, send sent, shoot shot, show shown,
    sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth,
    understand understood, wake woke, wear wore worn, wife wives, win won, woman women, write wrote written
"""
BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}

# The fields of content that is JSON, linksee-memory's included.
SHAPE_KEYS = frozenset(
    """primary sub_tasks why_now triggering_event temperature user_tone success failure evidence why_failed rule reason
    from_incident learned prior_belief altitude type state intent message file why_extracted sample_change
    rule_or_warning summary_kind""".split()  # noqa: SIM905
)
