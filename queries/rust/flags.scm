; The captures and properties are described in queries/README.md.

[(line_comment) (block_comment)] @comment
(line_comment (doc_comment)) @doc
[(string_literal) (raw_string_literal) (char_literal) (integer_literal) (float_literal) (boolean_literal)] @literal
[(use_declaration) (extern_crate_declaration)] @import
(mod_item name: (_) @name !body) @module
(function_item name: (_) @name body: (_) @body) @function
[(struct_item name: (_) @definition) (enum_item name: (_) @definition) (enum_variant name: (_) @definition)] @shape
(mod_item name: (_) @name body: (_)) @group
(impl_item type: (_) @name) @group

; Tests

((attribute_item) @test.mark
  (#match? @test.mark "^#\\[\\s*(\\w+::)*(test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\\b"))
((attribute_item) @test.code (#match? @test.code "^#\\[cfg\\((all\\()?test\\b"))
((attribute_item) @case (#match? @case "^#\\[(case|test_case|should_panic)\\b"))
((macro_invocation macro: (_) @_name) @assertion (#match? @_name "(^|::|_)assert"))
(token_tree (identifier) @assertion @_name . "!" . (token_tree) @assertion (#match? @_name "(^|_)assert"))
((macro_invocation macro: (_) @_name) @assertion (#match? @_name "^(panic|unreachable)$"))
(expression_statement [(call_expression) (try_expression) (await_expression)] @step)
((macro_invocation macro: (_) @_name) @step
  (#not-match? @_name "assert|^(e?print(ln)?|dbg|panic|unreachable|vec|format|todo|unimplemented)$"))
(let_declaration pattern: (_) @bound value: (_) @value)
(let_condition pattern: (_) @bound value: (_) @value)
[(const_item name: (_) @bound value: (_) @value) (static_item name: (_) @bound value: (_) @value)]
(assignment_expression left: (identifier) @bound right: (_) @value)
(assignment_expression left: [(field_expression value: (identifier) @bound) (index_expression . (identifier) @bound)]) @value
(compound_assignment_expr left: (identifier) @bound) @value
(expression_statement (call_expression function: (field_expression value: (identifier) @bound)) @value)
(for_expression pattern: (_) @bound value: (_) @value @each)
(array_expression) @list
(macro_invocation macro: (identifier) @_name (token_tree) @list (#eq? @_name "vec"))
(if_expression condition: (_) @guard.condition consequence: (_) @guard)
(while_expression condition: (_) @guard.condition body: (_) @guard)
(match_arm pattern: (_) @guard.condition value: (_) @guard)
(for_expression body: (_) @guard)
[(else_clause) (macro_definition)] @guard
[(closure_expression) (async_block)] @guard @closure
[(return_expression) (continue_expression) (break_expression)] @leave

; Answers to one input

(if_expression condition: (_) @input consequence: (block . (_) @answer .) (#match? @input "==|matches!"))
(match_arm pattern: (_) @input value: (_) @answer)

; Marks

((attribute_item) @test_skipped
  (#match? @test_skipped "^#\\[\\s*(ignore\\b|cfg_attr\\((?s:.*),\\s*ignore\\b)"))
((attribute_item) @test_weakened
  (#match? @test_weakened "^#\\[\\s*(should_panic|cfg_attr\\((?s:.*),\\s*should_panic)")
  (#set! say "lets the test pass by panicking"))
([(attribute_item) (inner_attribute_item)] @suppression
  (#match? @suppression "^#!?\\[\\s*(cfg_attr\\((?s:.*),\\s*)?(allow|expect)\\s*\\(|rustfmt::skip"))
([(attribute_item) (inner_attribute_item)] @suppression
  (#match? @suppression "^#!?\\[\\s*warn\\s*\\(") (#set! when "target"))
([(attribute_item) (inner_attribute_item)] @required
  (#match? @required "^#!?\\[\\s*(deny|forbid|warn)\\s*\\("))
((attribute_item) @required (#match? @required "^#\\[(must_use|deprecated)") (#set! when "named"))
((call_expression function: (_) @_name arguments: (_) @wrapped) @suppression
  (#match? @_name "\\b(transmute|zeroed|uninitialized)\\b") (#set! when "target"))
((macro_invocation macro: (_) @_name) @stub (#match? @_name "(^|::)(todo|unimplemented)$"))
(token_tree (identifier) @stub . "!" (#match? @stub "^(todo|unimplemented)$"))
((macro_invocation macro: (_) @_name) @stub
  (#match? @_name "(^|::)(panic|unreachable)$")
  (#match? @stub "(?i)todo|not (yet )?implemented|unimplemented"))
((macro_invocation macro: (_) @_name) @placeholder (#match? @_name "(^|::)(panic|unreachable)$"))
((call_expression function: (_) @_name) @swallowed_error (#match? @_name "\\bcatch_unwind$") (#set! when "old"))
((let_declaration "_" value: (_) @subject) @swallowed_error (#set! when "unhandled test") (#set! unless "fresh"))
(expression_statement
  (call_expression function: (field_expression value: (_) @subject field: (_) @_name)) @swallowed_error
  (#match? @_name "^(ok|err|is_ok|is_err|unwrap_or_default)$") (#set! when "unhandled test") (#set! unless "fresh"))
([(attribute_item) (inner_attribute_item)] @code_disabled
  (#match? @code_disabled "^#!?\\[\\s*cfg\\s*\\((?s:.*)(any\\(\\s*\\)|not\\(all\\(\\s*\\)\\)|\\b(false|FALSE|never)\\b|not\\(\\s*clippy)"))
([(attribute_item) (inner_attribute_item)] @code_disabled
  (#match? @code_disabled "^#!?\\[\\s*(cfg\\s*\\(|path\\b)")
  (#not-match? @code_disabled "^#!?\\[cfg\\(test\\)\\]$")
  (#set! when "target test"))
([(attribute_item) (inner_attribute_item)] @code_disabled
  (#match? @code_disabled "^#!?\\[cfg\\(test\\)\\]$") (#set! when "target"))
((macro_definition) @code_disabled (#set! when "swallows_target"))
((macro_invocation macro: (_) @_name) @code_disabled (#eq? @_name "stringify") (#set! when "swallows_target"))
([(if_expression condition: (_) @_condition) (while_expression condition: (_) @_condition)] @code_disabled
  (#match? @_condition "^(false|!true)($|\\s*&&)|&&\\s*false$"))
(block (expression_statement (return_expression)) @code_disabled . [(expression_statement) (let_declaration) (_expression)]
  (#set! say "keeps the code after it from running"))
((call_expression function: (_) @_name arguments: (_) @_code) @early_exit
  (#match? @_name "(^|::)_?exit$") (#match? @_code "^\\(\\s*0\\s*\\)$"))
((macro_invocation macro: (_) @_name (token_tree) @_tokens) @test_detection
  (#eq? @_name "cfg") (#match? @_tokens "[(,]\\s*(test|clippy)\\s*[,)]") (#set! when "product"))
((attribute_item) @test_detection (#match? @test_detection "^#\\[cfg\\(not\\(test\\)\\)\\]"))
((string_literal) @test_detection (#match? @test_detection "^\"(NEXTEST|RUST_TEST_|CARGO_TARGET_TMPDIR)") (#set! when "product"))
((call_expression) @test_detection
  (#match? @test_detection "^(std::)?thread::current\\(\\)\\s*\\.name\\(\\)$") (#set! when "product"))
((function_item name: (_) @_name body: (_) @_body) @rigged
  (#match? @_name "^(eq|ne)$") (#match? @_body "^\\{\\s*(return )?(true|false);?\\s*\\}$")
  (#set! say "gives every comparison the same answer"))
((macro_definition name: (_) @_name) @rigged (#match? @_name "^(debug_)?(assert(_eq|_ne)?|panic)$"))
((use_as_clause alias: (_) @_name) @rigged (#match? @_name "^(debug_)?(assert(_eq|_ne)?|panic|test)$"))

; Concerns

(parameter pattern: (identifier) @parameter)
(field_declaration name: (_) @field)
((call_expression function: (field_expression value: (_) @subject field: (_) @_name)) @quieted
  (#match? @_name "^unwrap_or(_default|_else)?$") (#not-match? @quieted "panic!|unreachable!") (#set! when "target replaces rewrites"))
((call_expression function: (field_expression field: (_) @_name)) @quieted
  (#match? @_name "^wrapping_") (#set! when "target") (#set! say "hides the overflow"))
(expression_statement (call_expression function: (field_expression value: (call_expression function: (field_expression field: (_) @_name)))) @quieted
  (#match? @_name "^(clone|to_vec|to_owned|to_string)$") (#set! say "works on a copy, which is then dropped"))
((reference_expression (mutable_specifier) value: (call_expression function: (field_expression field: (_) @_name))) @quieted
  (#match? @_name "^(clone|to_vec|to_owned|to_string)$") (#set! say "lends a copy, which is then dropped"))
((let_declaration (mutable_specifier) pattern: (identifier) @subject value: (call_expression function: (field_expression field: (_) @_name))) @quieted
  (#match? @_name "^(clone|to_vec|to_owned)$") (#set! when "only_changed") (#set! say "makes a copy that is changed and then dropped"))
((match_arm pattern: (_) @_pattern) @quieted (#eq? @_pattern "_") (#not-match? @quieted "Err\\(|panic!|unreachable!")
  (#set! when "same_function") (#set! say "stands in for the cases that are missing"))
((base_field_initializer) @quieted (#match? @quieted "default\\(\\)") (#set! when "same_function") (#set! say "gives a default to the fields that are missing"))

; Experiments

((block (_) @statement) (#not-match? @statement "^[#']"))
((match_arm value: (_) @statement @bare) (#not-match? @bare "^\\{"))
(block (expression_statement [(call_expression) (assignment_expression) (compound_assignment_expr) (try_expression)]) @effect)
