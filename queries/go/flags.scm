; The captures and properties are described in queries/README.md.

(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal) (int_literal) (float_literal) (true) (false) (nil)] @literal
(import_declaration) @import
[(function_declaration name: (_) @name body: (_) @body) (method_declaration name: (_) @name body: (_) @body)] @function
(type_spec name: (_) @definition) @shape

; Tests

((function_declaration name: (_) @name body: (_) @body) @test (#match? @name "^(Test|Example|Fuzz)([^a-z]|$)") (#not-eq? @name "TestMain"))
((call_expression function: (selector_expression operand: (_) @_tester field: (_) @_name) @assertion)
  (#match? @_tester "^(t|tb|b|f)$") (#match? @_name "^(Error|Fatal|Fail)"))
((call_expression function: (_) @_name) @assertion (#match? @_name "^(assert|require)"))
((comment) @case (#match? @case "^// (Unordered o|O)utput:"))
(expression_statement (call_expression function: (_) @_name) @step (#not-match? @_name "^(t|tb|b|f|fmt|log|assert|require)\\."))
[(short_var_declaration left: (_) @bound right: (_) @value) (assignment_statement left: (_) @bound right: (_) @value)]
[(var_spec name: (_) @bound value: (_) @value) (const_spec name: (_) @bound value: (_) @value)]
(range_clause left: (_) @bound right: (_) @value @each)
(literal_value) @list
(if_statement condition: (_) @guard.condition consequence: (_) @guard)
(if_statement alternative: (_) @guard)
(for_statement body: (_) @guard)
(func_literal) @guard @closure
[(return_statement) (continue_statement) (break_statement)] @leave

; Answers to one input

(if_statement condition: (_) @input consequence: (block (statement_list . (return_statement) @answer)) (#match? @input "=="))
(expression_case value: (_) @input (statement_list . (return_statement) @answer))

; Marks

((call_expression function: (selector_expression field: (_) @_name)) @test_skipped
  (#match? @_name "^Skip(f|Now)?$") (#set! when "test_code"))
((function_declaration name: (_) @_name body: (_) @_body) @rigged (#eq? @_name "TestMain")
  (#not-match? @_body "m\\.Run\\(\\)") (#set! say "never runs the tests"))
((call_expression function: (_) @_name) @stub (#eq? @_name "panic") (#match? @stub "(?i)todo|not (yet )?implemented|unimplemented"))
((call_expression function: (_) @_name) @placeholder (#eq? @_name "panic"))
(expression_statement (call_expression) @swallowed_error (#eq? @swallowed_error "recover()"))
((assignment_statement) @swallowed_error (#match? @swallowed_error "^_ = (err|recover\\(\\))$"))
((if_statement condition: (_) @_condition consequence: (_) @_body) @swallowed_error
  (#match? @_condition "^(err|r|recover\\(\\)) != nil$") (#match? @_body "^\\{\\s*(return nil\\s*)?\\}$"))
((short_var_declaration left: (_) @_left right: (_) @wrapped) @swallowed_error (#match? @_left ", _$") (#set! when "target"))
((comment) @code_disabled (#match? @code_disabled "^//(go:build| \\+build) ") (#set! when "old_file"))
((if_statement condition: (_) @_condition) @code_disabled (#match? @_condition "^(false|!true)($| &&)|&& false$"))
(statement_list (return_statement) @code_disabled . [(expression_statement) (return_statement) (if_statement)
  (short_var_declaration) (assignment_statement) (for_statement)]
  (#set! say "keeps the code after it from running"))
((call_expression) @early_exit (#match? @early_exit "^(os|syscall)\\.Exit\\(0\\)$"))
((call_expression) @test_detection
  (#match? @test_detection "^testing\\.Testing\\(\\)|^flag\\.Lookup\\(\"test\\.|os\\.Args\\[0\\], \"\\.test\"") (#set! when "product"))
((method_declaration name: (_) @_name body: (_) @_body) @rigged
  (#match? @_name "^Equals?$") (#match? @_body "^\\{\\s*return true\\s*\\}$") (#set! say "gives every comparison the same answer"))

; Concerns

(function_declaration parameters: (parameter_list (parameter_declaration name: (_) @parameter)))
(method_declaration parameters: (parameter_list (parameter_declaration name: (_) @parameter)))
(field_declaration name: (_) @field)
((assignment_statement left: (_) @_left right: (expression_list . (identifier) .)) @quieted
  (#eq? @_left "_") (#set! say "only keeps the compiler from calling it unused"))
((short_var_declaration left: (_) @_left right: (_) @subject) @quieted (#match? @_left ", _$")
  (#set! when "replaces") (#set! say "discards the error"))
((if_statement consequence: (_) @subject !alternative) @quieted
  (#set! when "wraps_target") (#set! say "skips the failing line, and does nothing in its place"))
((default_case) @quieted (#not-match? @quieted "panic|[eE]rr") (#set! when "same_function") (#set! say "stands in for the cases that are missing"))
((call_expression function: (_) @_name) @quieted (#eq? @_name "time.Sleep") (#set! when "old_function")
  (#set! say "waits, where the order should be certain"))
((call_expression function: (_) @_name arguments: (argument_list . (identifier) @subject)) @argument_changed
  (#match? @_name "^(sort\\.(Ints|Strings|Float64s|Slice\\w*)|slices\\.(Sort|SortFunc|SortStableFunc|Reverse))$")
  (#set! when "parameter") (#set! say "changes the caller's slice"))

; Experiments

(statement_list (_) @statement)
(statement_list [(expression_statement) (assignment_statement) (inc_statement) (dec_statement)] @effect)
(package_clause) @preamble
(function_declaration result: (_) @returns)
(method_declaration result: (_) @returns)
