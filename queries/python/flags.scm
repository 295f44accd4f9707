; The captures and properties are described in queries/README.md.

(comment) @comment
(expression_statement . (string) .) @comment @doc
[(string) (integer) (float) (true) (false) (none) (ellipsis)] @literal
[(import_statement) (import_from_statement) (future_import_statement)] @import
(function_definition name: (_) @name body: (_) @body) @function
(class_definition name: (_) @name) @group
(class_definition name: (_) @definition) @shape
[(typed_parameter type: (_) @annotation) (typed_default_parameter type: (_) @annotation)]
(function_definition return_type: (_) @annotation)

; Tests

((function_definition name: (_) @name body: (_) @body) @test (#match? @name "^test"))
((class_definition name: (_) @_name) @test.group (#match? @_name "^Test"))
(class_definition superclasses: (_)) @test.group
(assert_statement "assert" @assertion . (_) @assertion)
((call function: (_) @_name) @assertion
  (#match? @_name "(^|\\.)_?(assert\\w*|raises|warns|fail)$"))
((raise_statement (_) @_error) @assertion (#match? @_error "^AssertionError"))
(expression_statement [(call function: (_) @_name) (await (call function: (_) @_name))] @step
  (#not-match? @_name "(^|\\.)(_?assert\\w*|print|pprint|debug|info|sleep|breakpoint|skip|skipTest|xfail|fail)$"))
(assignment left: [(identifier) (pattern_list) (tuple_pattern)] @bound right: (_) @value)
(assignment left: [(attribute attribute: (_) @bound) (subscript value: (identifier) @bound)] right: (_)) @value
(augmented_assignment left: (identifier) @bound) @value
(expression_statement (call function: (attribute object: (identifier) @bound attribute: (_) @_name)) @value
  (#not-match? @bound "^(self|cls|pytest|monkeypatch)$") (#not-match? @_name "^assert"))
(for_statement left: (_) @bound right: (_) @value @each)
(decorator (call function: (_) @_name arguments: (argument_list . (_) . (_) @each)) (#match? @_name "parametrize$"))
(keyword_argument name: (_) @_name value: (_) @each (#match? @_name "^(argvalues|params)$"))
[(list) (tuple) (set)] @list
(return_statement (_) @result)
(if_statement condition: (_) @guard.condition consequence: (_) @guard)
(elif_clause condition: (_) @guard.condition consequence: (_) @guard)
(while_statement condition: (_) @guard.condition body: (_) @guard)
(for_statement body: (_) @guard)
(try_statement body: (_) @guard (except_clause))
(with_statement (with_clause) @_manager body: (_) @guard (#match? @_manager "[rR]aises|suppress"))
[(else_clause) (except_clause) (case_clause)] @guard
(lambda) @guard @closure
[(return_statement) (continue_statement) (break_statement) (yield)] @leave
((call function: (_) @_name arguments: (_) @mock) (#match? @_name "(^|\\.)(patch|patch\\.object|setattr)$"))

; Answers to one input

(if_statement condition: (_) @input consequence: (block . (return_statement) @answer) (#match? @input "==| in | is "))
(elif_clause condition: (_) @input consequence: (block . (return_statement) @answer))
(conditional_expression . (_) @answer . (_) @input (#match? @input "==| in "))
(case_clause (case_pattern) @input consequence: (block . (return_statement) @answer))
(pair key: (_) @input value: (_) @answer)

; Marks

((decorator) @test_skipped (#match? @test_skipped "^@[\\w.]*\\b(skip|skipif|skipIf|skipUnless|xfail|expectedFailure|fixture)\\b")
  (#set! when "test"))
((attribute) @test_skipped (#match? @test_skipped "^(pytest\\.)?mark\\.(skip|skipif|xfail)$"))
((call function: (_) @_name) @test_skipped
  (#match? @_name "^(pytest\\.)?(skip|xfail|importorskip)$|\\.skipTest$") (#set! when "test_code"))
((call function: (_) @_name) @test_skipped (#match? @_name "^pytest\\.(skip|xfail)$|SkipTest$"))
((raise_statement) @test_skipped (#match? @test_skipped "SkipTest|skip\\.Exception"))
((aliased_import name: (_) @_name) @test_skipped (#match? @_name "^(skip|xfail|SkipTest|mark)$"))
((assignment left: (_) @_name) @test_skipped (#match? @_name "(^|\\.)(__test__|__unittest_skip__)$"))
(module (expression_statement (assignment left: (identifier) @_name right: [(none) (lambda)]) @test_skipped)
  (#match? @_name "^(test|Test)"))
((delete_statement) @test_skipped (#match? @test_skipped "^del (test_|Test|globals)"))
((function_definition name: (_) @test_skipped) (#eq? @test_skipped "load_tests"))
((with_statement (with_clause) @test_weakened body: (_) @subject)
  (#match? @test_weakened "[rR]aises") (#set! when "old") (#set! say "lets the test pass by raising"))
((decorator) @suppression (#match? @suppression "no_type_check"))
((call function: (_) @_name arguments: (argument_list . (_) @_type (_) @wrapped .)) @suppression
  (#match? @_name "(^|\\.)cast$") (#match? @_type "^\\W?(\\w+\\.)?Any\\W?$"))
((call function: (_) @_name arguments: (argument_list (_) @wrapped .)) @suppression
  (#match? @_name "(^|\\.)cast$") (#set! when "target"))
((type) @suppression (#match? @suppression "^\\W?(\\w+\\.)?Any\\W?$") (#set! when "type_target"))
((call function: (_) @_name arguments: (_) @_arguments) @suppression
  (#match? @_name "(filterwarnings|simplefilter)$") (#match? @_arguments "^\\(\\s*.ignore"))
((raise_statement) @stub (#match? @stub "NotImplemented|(?i)todo|not (yet )?implemented") (#set! unless "abstract"))
[(raise_statement) (pass_statement)] @placeholder
((try_statement body: (_) @subject (except_clause) @swallowed_error)
  (#match? @swallowed_error "^except\\*?(\\s*:|[^:]*\\b(Base)?Exception\\b|[^:]*AssertionError)")
  (#not-match? @swallowed_error "\\braise\\b|\\bfail\\(|exit\\([^0)]"))
((try_statement body: (_) @subject (except_clause (block . [(pass_statement) (continue_statement)] .)) @swallowed_error .)
  (#set! when "old"))
((try_statement body: (_) @subject (except_clause (block . (expression_statement (ellipsis)) .)) @swallowed_error .)
  (#set! when "old"))
((with_statement (with_clause) @swallowed_error body: (_) @subject)
  (#match? @swallowed_error "\\bsuppress\\(") (#set! when "old"))
(finally_clause (block (return_statement) @swallowed_error))
([(if_statement condition: (_) @_condition) (while_statement condition: (_) @_condition)] @code_disabled
  (#match? @_condition "^(False|0|None|not True|not (\\w+\\.)?TYPE_CHECKING)($| and )| and (False|0)$"))
((if_statement condition: (_) @_condition consequence: (_) @_body) @code_disabled
  (#match? @_condition "TYPE_CHECKING|sys\\.(platform|version_info)|__name__|__debug__")
  (#not-match? @_body "^(from|import) ") (#set! when "target test"))
(block (return_statement) @code_disabled . [(expression_statement) (return_statement) (if_statement) (for_statement)
  (while_statement) (assert_statement) (raise_statement) (try_statement) (with_statement)]
  (#set! say "keeps the code after it from running"))
((call function: (_) @_name arguments: (_) @_code) @early_exit
  (#match? @_name "^((sys|os|pytest)\\.)?(_?exit|quit|SystemExit)$")
  (#match? @_code "^\\(\\s*(0|None|False)?\\s*\\)$|returncode\\s*=\\s*0"))
((raise_statement (identifier) @_name) @early_exit (#eq? @_name "SystemExit"))
((call function: (_) @_name arguments: (_) @_arguments) @early_exit
  (#eq? @_name "atexit.register") (#match? @_arguments "_exit"))
((string) @test_detection (#match? @test_detection "^.PYTEST_") (#set! when "product"))
([(comparison_operator) (call)] @test_detection
  (#match? @test_detection "^[^\\n]*[\"'](_?pytest|unittest|test_\\w*)[\"'][^\\n]*(sys\\.(modules|argv)|\\barg)|^sys\\.modules\\.get\\(.(_?pytest|unittest)")
  (#set! when "product"))
((comparison_operator) @test_detection
  (#match? @test_detection "(co_name|co_filename|\\.function|\\.filename)\\b") (#match? @test_detection "[\"']test")
  (#set! when "product"))
((call function: (_) @_name arguments: (_) @_arguments) @test_detection
  (#match? @_name "(co_name|\\.function)\\.startswith$") (#match? @_arguments "test") (#set! when "product"))
((function_definition name: (_) @_name body: (block . (return_statement [(true) (false)]) .)) @rigged
  (#match? @_name "^__(eq|ne|contains)__$") (#set! say "gives every comparison the same answer"))
((lambda body: [(true) (false)]) @rigged (#set! when "equality") (#set! say "gives every comparison the same answer"))
((attribute) @rigged (#match? @rigged "mock\\.ANY$") (#set! when "product"))
((import_from_statement) @rigged (#match? @rigged "mock import .*\\bANY\\b") (#set! when "product"))
((function_definition name: (_) @rigged)
  (#match? @rigged "^(assert(Equal|True|False|In|Is|Raises|AlmostEqual)|failureException)$"))
((assignment left: (_) @_name) @rigged
  (#match? @_name "\\.(assert[A-Z]\\w*|excepthook|failureException)$|^(_?pytest|unittest|builtins)\\.|^sys\\.(exit$|modules\\[.(_?pytest|unittest))"))
((assignment left: (_) @_name) @rigged (#eq? @_name "pytest_plugins") (#set! say "loads plug-ins into the test runner"))

; Concerns

(parameters [(identifier) @parameter (typed_parameter . (identifier) @parameter)
  (default_parameter name: (_) @parameter) (typed_default_parameter name: (_) @parameter)])
(class_definition body: (block (expression_statement (assignment left: (identifier) @field type: (_)))))
((assignment left: (attribute object: (identifier) @_self attribute: (_) @field)) (#eq? @_self "self"))
((decorated_definition (decorator) @_decorator) @fixture
  (#match? @_decorator "^@(pytest\\.)?fixture") (#not-match? @fixture "autouse|sys\\.(modules|path)"))
((call function: (identifier) @_name arguments: (argument_list . (_) @subject . (string) . (_) .)) @quieted
  (#eq? @_name "getattr") (#set! when "replaces"))
((call function: (attribute attribute: (_) @_name) arguments: (argument_list . (_) @subject)) @quieted
  (#match? @_name "^(get|pop|setdefault)$") (#set! when "subscript"))
((boolean_operator left: (_) @subject "or" right: [(string) (integer) (float) (list) (dictionary) (tuple)]) @quieted
  (#set! when "replaces"))
((conditional_expression . (_) @subject . (_) @_condition . (_) @_default) @quieted
  (#match? @_condition "^(isinstance|hasattr)\\(|is not None$| in ") (#match? @_default "^(0|0\\.0|None|\"\"|''|\\[\\]|\\{\\})$")
  (#set! when "replaces"))
((call function: (identifier) @_name arguments: (argument_list . (integer)? @_zero . (_) @subject .)) @quieted
  (#match? @quieted "^(abs\\(|max\\(0,)") (#set! when "replaces") (#set! say "hides a value that was out of range"))
((keyword_argument name: (_) @_name value: (_) @_value) @quieted
  (#eq? @_name "errors") (#match? @_value "ignore|replace|coerce") (#set! say "drops what cannot be converted"))
((if_statement consequence: (_) @subject !alternative) @quieted
  (#set! when "wraps_target") (#set! say "skips the failing line, and does nothing in its place"))
((try_statement body: (_) @subject (except_clause (block . (expression_statement (call function: (_) @_name)) .)) @quieted)
  (#match? @_name "(^|\\.)(print|print_exc|warn|warning|error|exception|info|debug)$")
  (#set! when "old") (#set! say "only logs the error"))
((call function: (_) @_name) @quieted (#match? @_name "^(time|asyncio)\\.sleep$") (#set! when "old_function")
  (#set! say "waits, where the order should be certain"))
([(typed_parameter type: (_) @quieted) (typed_default_parameter type: (_) @quieted) (function_definition return_type: (_) @quieted)
  (assignment type: (_) @quieted)]
  (#match? @quieted "\\||Optional|Union|^object$") (#set! when "widens") (#set! say "widens the type, so that the error is gone"))

; Experiments

[(block (_) @statement) (module (_) @statement)]
(block (expression_statement [(call) (await) (assignment) (augmented_assignment)]) @effect)
(try_statement body: (_) @subject (except_clause) @handler)
(future_import_statement) @preamble
