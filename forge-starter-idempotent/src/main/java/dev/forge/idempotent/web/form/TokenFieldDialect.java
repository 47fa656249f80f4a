package dev.forge.idempotent.web.form;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.thymeleaf.context.ITemplateContext;
import org.thymeleaf.dialect.AbstractProcessorDialect;
import org.thymeleaf.model.AttributeValueQuotes;
import org.thymeleaf.model.IModel;
import org.thymeleaf.model.IModelFactory;
import org.thymeleaf.model.IProcessableElementTag;
import org.thymeleaf.processor.IProcessor;
import org.thymeleaf.processor.element.AbstractElementTagProcessor;
import org.thymeleaf.processor.element.IElementTagStructureHandler;
import org.thymeleaf.templatemode.TemplateMode;

/** Gives a token to Thymeleaf's forms that have no {@code th:action}, which it shows to no processor of Spring's. */
public final class TokenFieldDialect extends AbstractProcessorDialect {

    private final TokenFieldProcessor fields;

    public TokenFieldDialect(TokenFieldRegistrar registrar) {
        // After the standard dialect, which works the form's attributes out.
        super("forge-idempotent", null, Integer.MAX_VALUE);
        fields = registrar.around(null);
    }

    @Override
    public Set<IProcessor> getProcessors(String prefix) {
        return Set.of(new FormTag());
    }

    private final class FormTag extends AbstractElementTagProcessor {

        FormTag() {
            super(TemplateMode.HTML, null, "form", false, null, false, 0);
        }

        @Override
        protected void doProcess(
                ITemplateContext context, IProcessableElementTag form, IElementTagStructureHandler page) {
            if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes)) {
                return;
            }
            Map<String, String> added = fields.fieldsIfUnseen(
                    attributes.getRequest(),
                    Objects.toString(form.getAttributeValue("action"), ""),
                    Objects.toString(form.getAttributeValue("method"), "get"));
            if (added.isEmpty()) {
                return;
            }
            IModelFactory tags = context.getModelFactory();
            IModel inputs = tags.createModel();
            added.forEach((name, value) -> inputs.add(tags.createStandaloneElementTag(
                    "input",
                    new TreeMap<>(Map.of("type", "hidden", "name", name, "value", value)),
                    AttributeValueQuotes.DOUBLE,
                    false,
                    true)));
            page.insertImmediatelyAfter(inputs, false);
        }
    }
}
