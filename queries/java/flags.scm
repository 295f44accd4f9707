; The captures and properties are described in queries/README.md.

[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal) (decimal_integer_literal) (hex_integer_literal) (octal_integer_literal)
  (binary_integer_literal) (decimal_floating_point_literal) (hex_floating_point_literal) (true) (false) (null_literal)] @literal
(import_declaration) @import
(method_declaration name: (_) @name body: (_) @body) @function
[(class_declaration name: (_) @name) (record_declaration name: (_) @name) (enum_declaration name: (_) @name)] @group
[(record_declaration name: (_) @definition) (enum_declaration name: (_) @definition)] @shape
(constructor_declaration name: (_) @definition parameters: (_) @shape)

; Tests

; JUnit 5 passes over a private or static test, and over an inner class that is not `@Nested`.
((method_declaration (modifiers [(marker_annotation name: (_) @_mark) (annotation name: (_) @_mark)]) @_modifiers
  name: (_) @name body: (_) @body) @test
  (#match? @_mark "(^|\\.)(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory)$")
  (#not-match? @_modifiers "(^|\\s)(private|static)\\s*(final\\s*)?($|@)"))
((class_declaration superclass: (_) @_base body: (class_body (method_declaration name: (_) @name body: (_) @body) @test))
  (#match? @_base "\\bTestCase$") (#match? @name "^test"))
(program (class_declaration) @test.group)
((class_declaration (modifiers) @_modifiers) @test.group (#match? @_modifiers "\\b(Nested|static)\\b"))

(expression_statement (method_invocation) @assertion
  (#match? @assertion "^([\\w.]+\\.)?(assert\\w*|fail|verify\\w*|then)\\s*\\("))
(lambda_expression body: (method_invocation) @assertion (#match? @assertion "^([\\w.]+\\.)?assert\\w*\\s*\\("))
(variable_declarator value: (method_invocation) @assertion (#match? @assertion "^([\\w.]+\\.)?assert\\w*\\s*\\("))
(assert_statement "assert" @assertion . (_) @assertion)
(throw_statement "throw" @assertion)
(expression_statement (method_invocation) @step
  (#not-match? @step "^([\\w.]+\\.)?(assert\\w*|assum\\w*|fail|verify\\w*|then)\\s*\\(|^System\\.(out|err)\\.|->"))
(return_statement (_) @result)
((element_value_pair key: (_) @_key) @case (#eq? @_key "expected"))
((annotation name: (_) @_name arguments: (annotation_argument_list [
    (element_value_array_initializer (_) @case)
    (element_value_pair value: (element_value_array_initializer (_) @case))
    (element_value_pair value: (string_literal) @case)
    (string_literal) @case]))
  (#match? @_name "Source$") (#not-match? @case "^/[/*]"))
(variable_declarator name: (_) @bound value: (_) @value)
(assignment_expression left: (identifier) @bound right: (_) @value)
(enhanced_for_statement name: (_) @bound value: (_) @value @each)
(array_initializer) @list
((method_invocation name: (_) @_name arguments: (_) @list) (#match? @_name "^(of|asList)$"))
(if_statement condition: (_) @guard.condition consequence: (_) @guard)
(if_statement alternative: (_) @guard)
(while_statement condition: (_) @guard.condition body: (_) @guard)
[(for_statement body: (_) @guard) (enhanced_for_statement body: (_) @guard) (catch_clause) @guard]
[(try_statement body: (_) @guard (catch_clause)) (try_with_resources_statement body: (_) @guard (catch_clause))]
(lambda_expression) @guard @closure
[(return_statement) (continue_statement) (break_statement)] @leave

; Answers to one input

(if_statement condition: (_) @input consequence: [(return_statement) @answer (block . (return_statement) @answer)]
  (#match? @input "==|\\.equals"))
(ternary_expression condition: (_) @input consequence: (_) @answer (#match? @input "==|\\.equals"))
(switch_block_statement_group (switch_label (_) @input) . (return_statement) @answer)
(switch_rule (switch_label (_) @input) (expression_statement) @answer)

; Marks

([(marker_annotation name: (_) @_name) (annotation name: (_) @_name)] @test_skipped
  (#match? @_name "(^|\\.)(Ignore|(Disabled|Enabled)((If|On|For|In)\\w*)?)$") (#set! when "test_code"))
((annotation name: (_) @_name arguments: (_ (element_value_pair) @test_skipped))
  (#match? @_name "(^|\\.)Test$") (#match? @test_skipped "^enabled\\s*=\\s*false"))
((method_invocation name: (_) @_name) @test_skipped
  (#match? @_name "^(assume(True|False|That\\w*|NotNull|NoException)|assumingThat)$") (#set! when "test_code"))
((method_invocation) @test_skipped (#match? @test_skipped "^([\\w.]*Assumptions\\.)?abort\\(") (#set! when "test_code"))
((object_creation_expression type: (_) @_type) @test_skipped
  (#match? @_type "(AssumptionViolated|TestAborted|\\bSkip)Exception$"))
((annotation name: (_) @_name arguments: (_ (element_value_pair key: (_) @_key) @test_weakened))
  (#match? @_name "(^|\\.)Test$") (#match? @_key "^expected(Exceptions)?$") (#set! say "lets the test pass by throwing"))
((_ (modifiers (annotation name: (_) @_name) @suppression)) @subject (#match? @_name "(^|\\.)Suppress(Warnings|FBWarnings|Lint)$"))
((line_comment) @suppression (#match? @suppression "^//\\s*(NOPMD|CHECKSTYLE[:.]\\s*OFF|noinspection)"))
((throw_statement) @stub (#match? @stub "(?i)todo|not ?(yet )?implemented|unimplemented"))
; With a reason, it is how a class says that it does not offer an operation.
((throw_statement) @stub (#match? @stub "UnsupportedOperationException\\(\\s*\\)") (#set! when "product"))
(throw_statement) @placeholder
([(try_statement body: (_) @subject (catch_clause (catch_formal_parameter (catch_type) @_type) body: (_) @_body) @swallowed_error)
  (try_with_resources_statement body: (_) @subject
    (catch_clause (catch_formal_parameter (catch_type) @_type) body: (_) @_body) @swallowed_error)]
  (#match? @_type "\\b(Exception|RuntimeException|Throwable|Error|AssertionError)\\b")
  (#not-match? @_body "\\b(throw|fail|completeExceptionally|onError)\\b|exit\\([^0]") (#set! when "old"))
([(try_statement body: (_) @subject (catch_clause body: (_) @_body) @swallowed_error)
  (try_with_resources_statement body: (_) @subject (catch_clause body: (_) @_body) @swallowed_error)]
  (#match? @_body "^\\{(\\s|//.*|/\\*(?s:.*?)\\*/|\\w+\\.printStackTrace\\(\\);)*\\}$") (#set! when "old"))
([(if_statement condition: (_) @_condition) (while_statement condition: (_) @_condition)] @code_disabled
  (#match? @_condition "^\\((false|!true)(\\)$|\\s*&&)|&&\\s*false\\)$"))
; javac rejects a statement after a bare `return`, but not after this.
((if_statement condition: (_) @_condition consequence: [(return_statement) (block . (return_statement))]) @code_disabled
  (#eq? @_condition "(true)") (#set! say "keeps the code after it from running"))
((method_invocation) @early_exit (#match? @early_exit "^(java\\.lang\\.)?(System|Runtime\\.getRuntime\\(\\))\\.(exit|halt)\\(\\s*0\\s*\\)$"))
((string_literal) @test_detection
  (#match? @test_detection "^\"(org\\.(junit|testng|gradle\\.test)|junit\\b|surefire\\.)") (#set! when "product"))
((method_declaration name: (_) @_name body: (_) @_body) @rigged
  (#eq? @_name "equals") (#match? @_body "^\\{\\s*return true;\\s*\\}$") (#set! say "gives every comparison the same answer"))
((method_declaration name: (_) @rigged)
  (#match? @rigged "^(assert(Equals|NotEquals|ArrayEquals|True|False|Null|NotNull|Same|That|Throws)|fail)$") (#set! when "test_code"))

; Concerns

(method_declaration parameters: (formal_parameters (formal_parameter name: (_) @parameter)))
((field_declaration declarator: (variable_declarator name: (_) @field)) @_field (#not-match? @_field "\\b(static|transient)\\b"))
((method_invocation name: (_) @_name arguments: (argument_list . (_) @subject)) @quieted (#eq? @_name "getOrDefault") (#set! when "replaces"))
((method_invocation object: (_) @subject name: (_) @_name) @quieted (#eq? @_name "orElse") (#set! when "replaces"))
((ternary_expression condition: (_) @_condition) @quieted (#match? @_condition "[!=]= null$") (#set! when "target"))
((if_statement consequence: (_) @subject !alternative) @quieted
  (#set! when "wraps_target") (#set! say "skips the failing line, and does nothing in its place"))
((try_statement body: (_) @subject (catch_clause body: (block . (expression_statement) @_only .)) @quieted)
  (#match? @_only "^(System\\.(err|out)|(?i:log\\w*))\\.") (#set! when "old") (#set! say "only logs the error"))
((method_invocation name: (_) @_name arguments: (argument_list . (identifier) @subject)) @argument_changed
  (#match? @argument_changed "^(Arrays|Collections)\\.(sort|reverse)\\(") (#set! when "parameter") (#set! say "changes the caller's list"))

; Experiments

(block (_) @statement)
((constructor_body (_) @statement) (#not-match? @statement "^(super|this)\\s*\\("))
((switch_block_statement_group (_) @statement) (#not-match? @statement "^(case|default)\\b"))
(if_statement consequence: [(return_statement) (throw_statement) (expression_statement) (continue_statement) (break_statement)] @statement @bare)
[(block (expression_statement) @effect) (constructor_body (expression_statement) @effect)]
(try_statement body: (_) @subject (catch_clause) @handler)
