; The captures and properties are described in queries/README.md.

(comment) @comment
[(string_literal) (char_literal) (number_literal) (true) (false) (null)] @literal
(preproc_include) @import
(function_definition
  declarator: [(function_declarator declarator: (_) @name) (pointer_declarator declarator: (function_declarator declarator: (_) @name))]
  body: (_) @body) @function
(struct_specifier name: (_) @definition body: (_)) @shape

; Tests

((function_definition declarator: (function_declarator declarator: (_) @name) body: (_) @body) @test (#match? @name "^(test|main$)"))
((function_definition declarator: (function_declarator declarator: (_) @_macro parameters: (_) @name) body: (_) @body) @test
  (#match? @_macro "^(TEST|START_TEST|BOOST_AUTO_TEST)"))
((call_expression function: (_) @_name) @assertion (#match? @_name "(?i)(^|_)assert|^(EXPECT|CHECK|REQUIRE|FAIL)|^abort$"))
((return_statement) @assertion (#match? @assertion "^return ([1-9]|-1|EXIT_FAILURE|.*[!=]=)"))
(expression_statement (call_expression function: (_) @_name) @step
  (#not-match? @_name "(?i)(^|_)assert|^(EXPECT|CHECK|REQUIRE|FAIL)|^(f?printf|puts|free)$"))
(init_declarator declarator: (_) @bound value: (_) @value)
(assignment_expression left: (identifier) @bound) @value
(preproc_def name: (_) @bound value: (_) @value)
(if_statement condition: (_) @guard.condition consequence: (_) @guard)
(while_statement condition: (_) @guard.condition body: (_) @guard)
(for_statement condition: (_) @guard.condition body: (_) @guard)
(else_clause) @guard
[(return_statement) (continue_statement) (break_statement) (goto_statement)] @leave

; Answers to one input

(if_statement condition: (_) @input consequence: [(return_statement) @answer (compound_statement . (return_statement) @answer)]
  (#match? @input "==|cmp"))
(conditional_expression condition: (_) @input consequence: (_) @answer (#match? @input "=="))
(case_statement value: (_) @input (return_statement) @answer)

; Marks

((call_expression function: (_) @_name) @test_skipped (#match? @_name "^(GTEST_SKIP|SKIP|TEST_IGNORE\\w*)$"))
((preproc_call) @suppression (#match? @suppression "^#\\s*pragma.*(diagnostic\\s+(ignored|warning)|warning\\s*\\(\\s*(disable|suppress)|system_header)"))
((call_expression function: (_) @_name) @suppression (#eq? @_name "_Pragma") (#match? @suppression "ignored"))
((attribute_specifier) @suppression (#match? @suppression "no_sanitize"))
((attribute_specifier) @suppression (#match? @suppression "unused") (#set! when "any_target"))
((call_expression) @stub (#match? @stub "^(assert|abort)\\b.*(?i:todo|not (yet )?implemented|unimplemented)"))
((call_expression function: (_) @_name) @placeholder (#match? @_name "^(abort|__builtin_unreachable|__builtin_trap)$"))
((preproc_if condition: (_) @_condition) @code_disabled (#match? @_condition "^\\(?(0|false)\\b"))
([(preproc_if) (preproc_ifdef)] @code_disabled (#set! when "target test") (#set! unless "whole_file"))
([(if_statement condition: (_) @_condition)] @code_disabled (#match? @_condition "^\\((0|false)(\\)$|\\s*&&)|&&\\s*(0|false)\\)$"))
(compound_statement (return_statement) @code_disabled . [(expression_statement) (return_statement) (if_statement) (declaration) (for_statement)]
  (#set! say "keeps the code after it from running"))
((call_expression) @early_exit (#match? @early_exit "^(std::)?(_?exit|_Exit|quick_exit)\\(\\s*(0|EXIT_SUCCESS)\\s*\\)$"))
((preproc_ifdef name: (_) @test_detection) (#match? @test_detection "^(UNIT_?)?TEST(ING|S)?$") (#set! when "product"))
([(preproc_def name: (_) @_name) (preproc_function_def name: (_) @_name)] @rigged
  (#match? @_name "^(NDEBUG|assert|abort|main|(EXPECT|ASSERT)_(EQ|NE|TRUE|FALSE))$"))

; Concerns

(function_declarator parameters: (parameter_list (parameter_declaration
  declarator: [(identifier) @parameter (pointer_declarator declarator: (identifier) @parameter)])))
((cast_expression value: (_) @subject) @quieted (#match? @quieted "^\\((void|[^)]*\\*\\s*)\\)") (#set! when "any_target")
  (#set! say "tells the compiler a type, and converts nothing"))
(expression_statement (cast_expression value: (identifier)) @quieted (#match? @quieted "^\\(void\\)") (#set! when "old_function")
  (#set! say "only keeps the compiler from calling it unused"))
((case_statement !value) @quieted (#not-match? @quieted "abort|assert|-1") (#set! when "same_function")
  (#set! say "stands in for the cases that are missing"))

; Experiments. In C89 no statement may come before a declaration.

(compound_statement [(expression_statement) (return_statement) (if_statement) (for_statement) (while_statement) (do_statement)
  (switch_statement) (break_statement) (continue_statement) (goto_statement)] @statement)
(case_statement [(expression_statement) (return_statement) (if_statement) (break_statement)] @statement)
(if_statement consequence: [(return_statement) (expression_statement) (continue_statement) (break_statement)] @statement @bare)
(else_clause [(return_statement) (expression_statement)] @statement @bare)
(compound_statement (expression_statement) @effect)
