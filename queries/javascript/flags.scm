; The captures and properties are described in queries/README.md.

(comment) @comment
[(string) (template_string) (regex) (number) (true) (false) (null) (undefined)] @literal
(import_statement) @import
(function_declaration name: (_) @name body: (_) @body) @function
(method_definition name: (_) @name body: (_) @body) @function
(variable_declarator name: (identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(class_declaration name: (_) @name) @group
(class_declaration name: (_) @definition) @shape

; Tests

((call_expression function: (_) @_runner
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function body: (_) @body) (function_expression body: (_) @body)])) @test
  (#match? @_runner "^(t\\.|Deno\\.)?[xf]?(it|test)\\b"))
((call_expression function: (_) @_runner arguments: (arguments . (string) @name)) @group @test.group
  (#match? @_runner "^[xf]?(describe|suite|context)\\b"))
(expression_statement [(call_expression) (await_expression) (member_expression)] @assertion
  (#match? @assertion "^(await )?(expect\\b|assert|t\\.(assert|is|not|ok|true|false|deepEqual|equal|throws)|(strictEqual|deepStrictEqual|deepEqual|equal|ok)\\()"))
(arrow_function body: (call_expression) @assertion (#match? @assertion "^(expect\\b|assert)"))
(throw_statement "throw" @assertion)
(expression_statement [(call_expression) (await_expression)] @step
  (#not-match? @step "^(await )?(expect\\b|assert|console\\.|t\\.|[xf]?(describe|suite|context|it|test)\\b|(before|after)\\w*\\()|=>|function"))
(variable_declarator name: (_) @bound value: (_) @value)
(assignment_expression left: (identifier) @bound right: (_) @value)
(assignment_expression left: (member_expression property: (_) @bound)) @value
(augmented_assignment_expression left: (identifier) @bound) @value
(for_in_statement left: (_) @bound right: (_) @value @each)
(call_expression function: (member_expression property: (_) @_name) arguments: (arguments . (_) @each) (#eq? @_name "each"))
(call_expression function: (member_expression object: (_) @each property: (_) @_name) (#eq? @_name "forEach"))
(array) @list
(if_statement condition: (_) @guard.condition consequence: (_) @guard)
(while_statement condition: (_) @guard.condition body: (_) @guard)
[(for_statement body: (_) @guard) (for_in_statement body: (_) @guard)]
(try_statement body: (_) @guard handler: (_))
[(else_clause) (catch_clause)] @guard
[(arrow_function) (function_expression)] @guard @closure
[(return_statement) (continue_statement) (break_statement)] @leave
((call_expression function: (_) @_name arguments: (_) @mock) (#match? @_name "\\.(spyOn|stub|method)$"))

; Answers to one input

(if_statement condition: (_) @input consequence: [(return_statement) @answer (statement_block . (return_statement) @answer)]
  (#match? @input "=="))
(ternary_expression condition: (_) @input consequence: (_) @answer (#match? @input "=="))
(switch_case value: (_) @input body: (return_statement) @answer)

; Marks

((member_expression) @test_skipped (#match? @test_skipped "^(it|test|describe|suite|context|this|t|ctx)(\\.\\w+)*\\.(skip|skipIf|todo|failing|fails)$"))
((call_expression function: (identifier) @test_skipped) (#match? @test_skipped "^x(it|test|describe)$"))
((pair key: (_) @_name) @test_skipped (#match? @_name "^(skip|todo)$") (#set! when "test"))
((member_expression) @rigged (#match? @rigged "^(it|test|describe|suite)\\.only$") (#set! say "keeps the other tests from running"))
((call_expression function: (identifier) @rigged) (#match? @rigged "^f(it|describe)$")
  (#set! when "test_code") (#set! say "keeps the other tests from running"))
((call_expression function: (_) @_name) @test_weakened (#match? @_name "^(jest|vi)\\.(mock|doMock)$")
  (#set! say "replaces a module that the tests use"))
((throw_statement) @stub (#match? @stub "(?i)todo|not (yet )?implemented|unimplemented"))
(throw_statement) @placeholder
((try_statement body: (_) @subject handler: (catch_clause body: (_) @_body) @swallowed_error)
  (#not-match? @_body "\\b(throw|reject|fail|next|callback|cb|done)\\b|exit(Code|\\([^0)])")
  (#not-match? @_body "\\breturn\\b[^;]*\\b[A-Za-z]\\w*\\b[^;]*[})]|\\breturn [A-Z]|\\breturn (fallback|default)") (#set! when "old"))
((try_statement body: (_) @subject handler: (catch_clause body: (_) @_body) @quieted)
  (#not-match? @_body "\\b(throw|reject|fail|next|callback|cb|done)\\b") (#set! when "old"))
((catch_clause body: (_) @_body) @swallowed_error (#match? @_body "^\\{\\s*\\}$"))
((call_expression function: (member_expression property: (_) @_name) arguments: (_) @swallowed_error)
  (#eq? @_name "catch") (#match? @swallowed_error "=>\\s*(\\{\\s*\\}|null|undefined)\\s*\\)$"))
((string) @swallowed_error (#match? @swallowed_error "^.(uncaughtException|unhandledRejection).$"))
([(if_statement condition: (_) @_condition) (while_statement condition: (_) @_condition)] @code_disabled
  (#match? @_condition "^\\((false|0|!true)(\\)$|\\s*&&)|&&\\s*false\\)$"))
(statement_block (return_statement) @code_disabled . [(expression_statement) (return_statement) (if_statement)
  (lexical_declaration) (for_statement) (for_in_statement) (throw_statement)]
  (#set! say "keeps the code after it from running"))
((call_expression) @early_exit (#match? @early_exit "^(process|Deno)\\.(exit|reallyExit)\\(\\s*0?\\s*\\)$"))
((assignment_expression) @early_exit (#match? @early_exit "^process\\.exitCode\\s*=\\s*0$"))
((member_expression) @test_detection (#match? @test_detection "env\\.(JEST_WORKER_ID|VITEST\\w*|NODE_TEST_CONTEXT)$") (#set! when "product"))
((binary_expression) @test_detection
  (#match? @test_detection "^[\\w.]*NODE_ENV\\s*[!=]==?\\s*.test.$|^typeof (jest|vi|describe|it)\\b") (#set! when "product"))
((assignment_expression left: (_) @_name) @rigged (#match? @_name "^((global|globalThis)\\.)?(assert|expect|test|it)(\\.\\w+)*$|^process\\.exit$"))
([(function_declaration name: (_) @rigged) (variable_declarator name: (_) @rigged value: [(arrow_function) (object)])]
  (#match? @rigged "^(assert|expect|test|it|describe)$") (#set! when "test_code"))

; Concerns

((formal_parameters (_) @parameter) (#match? @parameter "^\\w+$"))
(formal_parameters (_ . (identifier) @parameter))
((assignment_expression left: (member_expression object: (this) property: (_) @field)))
((binary_expression left: (_) @subject operator: ["??" "||"] right: [(string) (number) (array) (object) (null)]) @quieted
  (#set! when "replaces"))
((member_expression object: (_) @subject (optional_chain)) @quieted
  (#set! when "replaces") (#set! say "does nothing where the value is missing"))
((ternary_expression condition: (_) @_condition consequence: (_) @subject alternative: (_) @_default) @quieted
  (#match? @_condition "isArray|typeof|instanceof|isNaN|isFinite|undefined|null|^[\\w.]+$") (#match? @_default "^(0|\"\"|''|\\[\\]|\\{\\}|null|undefined)$")
  (#set! when "replaces"))
((call_expression arguments: (arguments (_) @subject .)) @quieted
  (#match? @quieted "^Math\\.(abs\\(|max\\(0,)") (#set! when "replaces") (#set! say "hides a value that was out of range"))
((if_statement consequence: (_) @subject !alternative) @quieted
  (#set! when "wraps_target") (#set! say "skips the failing line, and does nothing in its place"))
((switch_default) @quieted (#not-match? @quieted "throw|never|assert|[uU]nreachable")
  (#set! when "same_function") (#set! say "stands in for the cases that are missing"))
((call_expression function: (member_expression object: (identifier) @subject property: (_) @_name)) @argument_changed
  (#match? @_name "^(sort|reverse)$") (#set! when "parameter") (#set! say "changes the caller's array"))

; Experiments

[(statement_block (_) @statement) (program (_) @statement) (switch_case body: (_) @statement) (switch_default body: (_) @statement)]
(if_statement consequence: [(return_statement) (throw_statement) (expression_statement) (continue_statement) (break_statement)] @statement @bare)
(else_clause [(return_statement) (throw_statement) (expression_statement)] @statement @bare)
(statement_block (expression_statement) @effect)
(try_statement body: (_) @subject handler: (_) @handler)
(hash_bang_line) @preamble
