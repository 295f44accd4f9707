; include c/flags.scm

(raw_string_literal) @literal
(class_specifier name: (_) @name body: (_)) @group
(class_specifier name: (_) @definition body: (_)) @shape
(for_range_loop declarator: (_) @bound right: (_) @value @each body: (_) @guard)
(initializer_list) @list
(try_statement body: (_) @guard)
(lambda_expression) @guard @closure

((type_identifier) @test_skipped (#match? @test_skipped "^DISABLED_"))
((attribute_declaration) @suppression (#match? @suppression "maybe_unused|suppress") (#set! when "any_target"))
((throw_statement) @stub (#match? @stub "(?i)todo|not (yet )?implemented|unimplemented"))
(throw_statement) @placeholder
((try_statement body: (_) @subject (catch_clause) @swallowed_error)
  (#not-match? @swallowed_error "\\b(throw|abort|FAIL|exit)\\b") (#set! when "old"))
((function_definition declarator: (function_declarator declarator: (operator_name) @_name) body: (_) @_body) @rigged
  (#match? @_name "[=!]=$") (#match? @_body "^\\{\\s*return (true|false);\\s*\\}$") (#set! say "gives every comparison the same answer"))
(compound_statement [(throw_statement) (for_range_loop) (try_statement)] @statement)
(try_statement body: (_) @subject (catch_clause) @handler)
